// The list of recent commits.

import { empty, fill, icon, link, make, number, time } from "./dom.js";
import { nameOf } from "./place.js";

const OBJECTS_SHOWN_MAX = 6;

function wordOf(constant) {
  return constant.replace(/^OBJECT_(TYPE|ACTION)_/, "").toLowerCase();
}

/** As `growler log` spells a name: `sales:europe.orders`. */
function spell(type, path) {
  const depth = path.length - ({ namespace: 0, model_version: 2 }[type] ?? 1);
  return [path.slice(0, depth).join(":"), ...path.slice(depth)].join(".");
}

function objectLine(within, { path = [], previous_path: previous, ...object }) {
  const [type, action] = [wordOf(object.type), wordOf(object.action)];
  const place =
    type === "model_version"
      ? { ...within, type: "model", path: path.slice(0, -1) }
      : { ...within, type, path };
  const label = [
    icon(place.type),
    make("bdi", path.length > 0 ? spell(type, path) : nameOf(place)),
  ];
  return make(
    "div.object",
    make(`span.action.${action}`, action),
    make(
      "span",
      action === "dropped" ? label : link(place, label),
      previous && make("div.quiet", "was ", make("bdi", spell(type, previous))),
    ),
  );
}

function commitItem(place, event, isNew) {
  const unshown = event.objects.length - OBJECTS_SHOWN_MAX;
  return make(
    isNew ? "li.new" : "li",
    make(
      "div.stamp",
      make("bdi.principal", event.committer ?? "anonymous"),
      make("span.quiet", `#${event.position}`),
      time(event.commit_time_ms),
    ),
    event.objects.slice(0, OBJECTS_SHOWN_MAX).map((object) => objectLine(place, object)),
    unshown > 0 && make("div.quiet", `and ${number(unshown)} more`),
  );
}

/** Commits after `seenPosition` are marked as new. */
export function showCommits(holder, place, listed, seenPosition) {
  const events = listed.events ?? [];
  const isCut = listed.next_page_token === undefined && listed.kept_after_position !== undefined;
  fill(
    holder,
    make(
      "ol",
      events.map((event) => commitItem(place, event, event.position > seenPosition)),
    ),
    events.length === 0 && empty("No recent commits. New ones appear here as they land."),
    isCut && empty(`Commits up to #${listed.kept_after_position} are no longer kept.`),
    listed.next_page_token && empty([make("code", "growler log"), " shows earlier ones."]),
  );
}
