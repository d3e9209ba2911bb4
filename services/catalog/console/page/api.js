// Calls to the catalog. Paths are relative, so the console also works under a proxy's prefix.

const TOKEN_ITEM = "growler-token";
const API_KEY_PREFIX = "growler_key_";
const PATH_SEPARATOR = "\x1f";
const CALL_MS_MAX = 35000;

export class Failure extends Error {
  /** `status` is HTTP's, or 0 if there was no reply. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get mayPass() {
    return this.status === 0 || this.status >= 500;
  }
}

/** Integers that a Number would round, such as snapshot ids, become strings. */
function parseExactly(json) {
  const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
  const rounds = (token) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  return JSON.parse(
    json.replace(stringOrNumber, (token) => (rounds(token) ? `"${token}"` : token)),
  );
}

async function call(url, options) {
  let reply, body;
  try {
    const signal = AbortSignal.timeout(CALL_MS_MAX);
    reply = await fetch(url, { ...options, signal, cache: "no-store" });
    body = await reply.text();
  } catch {
    throw new Failure(0, "The catalog cannot be reached.");
  }
  // A proxy's own errors are not JSON.
  const isJson = reply.headers.get("Content-Type")?.startsWith("application/json");
  const value = isJson ? parseExactly(body) : {};
  if (!reply.ok || !isJson) {
    const message = value.message ?? value.error_description ?? value.error?.message;
    throw new Failure(reply.status, message ?? `The server answered ${reply.status}.`);
  }
  return value;
}

function get(url) {
  const token = sessionStorage.getItem(TOKEN_ITEM);
  return call(url, { headers: token === null ? {} : { Authorization: `Bearer ${token}` } });
}

/** One of Gravitino's routes, by the segments after `metalakes`. */
export function gravitino(segments, query = "") {
  return get(["../api/metalakes", ...segments.map(encodeURIComponent)].join("/") + query);
}

/** One of the console's own routes, about a place if one is given. */
export function ask(route, place, extra = {}) {
  const about = place ? { ...place, path: place.path.join(PATH_SEPARATOR) } : {};
  const pairs = Object.entries({ ...about, ...extra });
  return get(
    `data/${route}?${pairs.map((pair) => pair.map(encodeURIComponent).join("=")).join("&")}`,
  );
}

/** A browser may write a tab's storage to disk, so a key is kept only as a token that expires. */
export async function signIn(secret) {
  if (!/^[!-~]+$/.test(secret)) {
    throw new Failure(401, "That is not an API key or a token.");
  }
  let token = secret;
  if (secret.startsWith(API_KEY_PREFIX)) {
    const body = new URLSearchParams({ grant_type: "client_credentials", client_secret: secret });
    token = (await call("../iceberg/v1/oauth/tokens", { method: "POST", body })).access_token;
  }
  await call("data/caller", { headers: { Authorization: `Bearer ${token}` } });
  sessionStorage.setItem(TOKEN_ITEM, token);
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN_ITEM) !== null;
}

export function forgetToken() {
  sessionStorage.removeItem(TOKEN_ITEM);
}
