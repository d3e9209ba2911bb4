#include "services/catalog/console/files.h"

#include "services/catalog/console/page_api_js.h"
#include "services/catalog/console/page_commits_js.h"
#include "services/catalog/console/page_console_css.h"
#include "services/catalog/console/page_dom_js.h"
#include "services/catalog/console/page_icon_svg.h"
#include "services/catalog/console/page_index_html.h"
#include "services/catalog/console/page_main_js.h"
#include "services/catalog/console/page_pages_css.h"
#include "services/catalog/console/page_pages_js.h"
#include "services/catalog/console/page_place_js.h"
#include "services/catalog/console/page_relations_js.h"
#include "services/catalog/console/page_tree_js.h"

#define STYLE "text/css; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"

static const page_file files[] = {
    {"", "text/html; charset=utf-8", page_index_html},
    {"console.css", STYLE, page_console_css},
    {"pages.css", STYLE, page_pages_css},
    {"icon.svg", "image/svg+xml", page_icon_svg},
    {"api.js", SCRIPT, page_api_js},
    {"commits.js", SCRIPT, page_commits_js},
    {"dom.js", SCRIPT, page_dom_js},
    {"main.js", SCRIPT, page_main_js},
    {"pages.js", SCRIPT, page_pages_js},
    {"place.js", SCRIPT, page_place_js},
    {"relations.js", SCRIPT, page_relations_js},
    {"tree.js", SCRIPT, page_tree_js},
};

const page_file *page_file_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (text_equal(files[i].name, name)) {
            return &files[i];
        }
    }
    return NULL;
}
