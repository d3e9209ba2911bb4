#pragma once

#define GROWLER_VERSION "0.1.0"
