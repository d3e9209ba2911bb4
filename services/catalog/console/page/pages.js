// The page of each type of place: what it reads, and how that is drawn.

import { ask, gravitino } from "./api.js";
import {
  auditFacts,
  chip,
  code,
  empty,
  facts,
  figures,
  grid,
  icon,
  link,
  make,
  number,
  propertiesSection,
  section,
  size,
  storedAt,
  time,
  titled,
} from "./dom.js";
import { ancestorsOf, isMember, nameOf } from "./place.js";
import { tableBody, viewBody } from "./relations.js";
import { childrenOf } from "./tree.js";

async function readObject(place) {
  if (place.type === "top") {
    return {};
  }
  if (place.type !== "metalake") {
    return ask("object", place);
  }
  const [{ metalake }, { tags }] = await Promise.all([
    gravitino([place.metalake]),
    gravitino([place.metalake, "tags"], "?details=true"),
  ]);
  return { ...metalake, tags };
}

export async function readPage(place, caller) {
  const [object, children, root] = await Promise.all([
    readObject(place),
    isMember(place) ? undefined : childrenOf(place),
    place.type === "catalog" && caller.is_administrator ? ask("root", place) : undefined,
  ]);
  return { ...object, children, root };
}

function contentsSection(title, { places, hasMore }, ...ifEmpty) {
  const item = (place) => make("li", titled(`${place.type} ${nameOf(place)}`, link(place)));
  return section(
    title,
    places.length > 0 ? make("ul.contents", places.map(item)) : empty(ifEmpty),
    hasMore && empty("There are more, which the tree lists."),
  );
}

function gauge(label, used, most, spell) {
  // The compactor acts at half of a limit, so a log that is past that is overdue.
  const meter = Object.assign(make("meter"), { max: most, value: used, ariaLabel: label });
  Object.assign(meter, { low: most / 2, high: most * 0.9, optimum: 0 });
  const amount = make("span", make("b", spell(used)), ` of ${spell(most)}`);
  return make("div.gauge", make("span", label), amount, meter);
}

function logSection(root) {
  if (root === undefined) {
    return section("Log", empty("Only an administrator sees the size of the log."));
  }
  return section(
    "Log",
    gauge("Size", root.log_bytes, root.log_bytes_max, size),
    root.log_frames_max > 0 && gauge("Writes", root.log_frames, root.log_frames_max, number),
    empty(
      "The compactor folds the log at half of a limit. Without it, the catalog does at the limit.",
    ),
  );
}

function locationPairs(locations) {
  const label = (name) => (name === "unknown" ? "Location" : make("bdi", name));
  return Object.entries(locations ?? {}).map(([name, where]) => [label(name), storedAt(where)]);
}

function topBody({ children }) {
  return contentsSection(
    "Metalakes",
    children,
    "You are a user of no metalake. An administrator can add you with ",
    code("growler user create"),
    ".",
  );
}

function metalakeBody(metalake) {
  const tagPairs = metalake.tags.map((tag) => [chip("tag", tag.name), tag.comment ?? ""]);
  return [
    contentsSection("Catalogs", metalake.children, "No catalogs that you may see."),
    section("Tags", tagPairs.length > 0 ? facts(tagPairs) : empty("No tags that you may see.")),
    propertiesSection(metalake.properties),
  ];
}

function catalogBody({ root, ...catalog }) {
  return [
    catalog.warnings?.map((warning) => make("p.notice", warning)),
    root &&
      figures([
        ["Position", number(catalog.position ?? 0)],
        ["Generation", number(root.generation)],
        ["Checkpoint", size(root.checkpoint_bytes)],
        [
          "Segments",
          root.segment_count > 0
            ? `${number(root.segment_count)} · ${size(root.segment_bytes)}`
            : "None",
        ],
      ]),
    contentsSection("Namespaces", catalog.children, "No namespaces that you may see."),
    logSection(root),
    section(
      "Details",
      facts([
        ["Warehouse", storedAt(catalog.warehouse)],
        ["UUID", code(catalog.uuid)],
        ...auditFacts(catalog.audit),
      ]),
    ),
    propertiesSection(catalog.properties),
  ];
}

function namespaceBody(namespace) {
  return [
    contentsSection("Contents", namespace.children, "Nothing that you may see."),
    section("Details", facts(auditFacts(namespace.audit))),
    propertiesSection(namespace.properties),
  ];
}

function filesetBody(fileset) {
  return [
    section("Locations", facts(locationPairs(fileset.locations))),
    section(
      "Details",
      facts([
        ["Kind", fileset.external ? "External: a drop leaves its files" : "Managed"],
        ...auditFacts(fileset.audit),
      ]),
    ),
    propertiesSection(fileset.properties),
  ];
}

function modelBody(model) {
  const versions = [...(model.model_versions ?? [])].reverse();
  const cellsOf = (version) => [
    version.version ?? 0,
    version.aliases?.map((alias) => chip("branch", alias)),
    time(version.audit.create_time_ms),
    [
      Object.values(version.uris).map((uri) => make("div", storedAt(uri))),
      version.comment && make("bdi.quiet", version.comment),
    ],
  ];
  return [
    section(
      "Versions",
      versions.length > 0
        ? grid(["Version#", "Aliases", "Time (UTC)", "Files"], versions, cellsOf)
        : empty("No versions yet."),
    ),
    section("Details", facts(auditFacts(model.audit))),
    propertiesSection(model.properties),
  ];
}

const BODIES = {
  top: topBody,
  metalake: metalakeBody,
  catalog: catalogBody,
  namespace: namespaceBody,
  table: tableBody,
  view: viewBody,
  fileset: filesetBody,
  model: modelBody,
};

function heading(place) {
  const crumb = (above) => make("li", link(above, make("bdi", nameOf(above))));
  return (
    place.type !== "top" && [
      make("ol.trail", ancestorsOf(place).map(crumb)),
      make("div.title", icon(place.type), make("h1", nameOf(place)), chip("plain", place.type)),
    ]
  );
}

function labels({ owner, tags = [], policies = [] }) {
  const label =
    (kind) =>
    ({ definition, inherited }) => {
      const made = titled(`${inherited ? "Inherited " : ""}${kind}`, chip(kind, definition.name));
      made.classList.toggle("inherited", inherited === true);
      return made;
    };
  return make(
    "p.labels",
    owner && make("span.quiet", "Owned by ", owner.is_group && "group ", make("bdi", owner.name)),
    tags.map(label("tag")),
    policies.map(label("policy")),
  );
}

export function drawPage(place, data) {
  const comment = data.comment ?? (data.metadata ?? data).properties?.comment;
  return [
    heading(place),
    comment && make("p.comment", comment),
    data.governance && labels(data.governance),
    BODIES[place.type](data),
  ];
}

export function drawFailure(place, failure) {
  const [title, advice] =
    failure.status === 404
      ? ["Not found", "It may have been dropped or renamed, or you may not be allowed to see it."]
      : ["This cannot be shown", failure.mayPass && "The console keeps trying."];
  const card = make("div.card.failure", make("h2", title), make("p", failure.message));
  card.role = "alert";
  card.append(make("p.quiet", advice));
  return [heading(place), card];
}
