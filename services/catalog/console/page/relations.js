// The bodies of a table's page and a view's, from Iceberg's metadata JSON.

import {
  auditFacts,
  chip,
  code,
  empty,
  facts,
  figures,
  grid,
  make,
  number,
  propertiesSection,
  section,
  size,
  storageSystem,
  storedAt,
  time,
} from "./dom.js";

function partsOf(type) {
  const part = (name, isRequired) => ({
    id: type[`${name}-id`],
    name,
    type: type[name],
    required: isRequired,
  });
  switch (type.type) {
    case "struct":
      return type.fields;
    case "list":
      return [part("element", type["element-required"])];
    case "map":
      return [part("key", true), part("value", type["value-required"])];
    default:
      return [];
  }
}

/** Every field, each followed by those nested in it. */
function flatten(type, above = "") {
  return partsOf(type).flatMap((field) => [
    { ...field, above },
    ...flatten(field.type, `${above}${field.name}.`),
  ]);
}

function schemaSection(schema, columnTags = []) {
  const fields = flatten(schema);
  const cellsOf = (field) => [
    make("span.quiet", field.id),
    [make("span.quiet", field.above), make("bdi.name", field.name)],
    code(field.type.type ?? field.type),
    [
      field.required && chip("plain", "required"),
      schema["identifier-field-ids"]?.includes(field.id) && chip("plain", "identifier"),
      columnTags.filter((each) => each.field_id === field.id).map((each) => chip("tag", each.tag)),
      field.doc && make("bdi.quiet", field.doc),
    ],
  ];
  return section(
    "Schema",
    fields.length > 0
      ? grid(["Id#", "Column", "Type", "Notes"], fields, cellsOf)
      : empty("No columns."),
  );
}

function snapshotsSection(metadata) {
  const refs = Object.entries(metadata.refs ?? {});
  const signed = (sign, count) => Number(count) > 0 && make("span.change", sign, number(count));
  const cellsOf = ({ summary = {}, ...snapshot }) => [
    [
      make("code.whole", snapshot["snapshot-id"]),
      refs
        .filter(([, ref]) => ref["snapshot-id"] === snapshot["snapshot-id"])
        .map(([name, ref]) => chip(ref.type === "branch" ? "branch" : "plain", name)),
    ],
    time(snapshot["timestamp-ms"]),
    make("span.whole", summary.operation),
    [signed("+", summary["added-records"]), signed("−", summary["deleted-records"])],
    number(summary["total-records"]),
  ];
  const snapshots = [...(metadata.snapshots ?? [])].reverse();
  return section(
    "Snapshots",
    snapshots.length > 0
      ? grid(["Id", "Time (UTC)", "Operation", "Change#", "Rows#"], snapshots, cellsOf)
      : empty("No snapshots: nothing has been written to this table."),
  );
}

function layoutFacts(metadata, schema) {
  const names = new Map(flatten(schema).map((field) => [field.id, field.above + field.name]));
  const term = (field) => {
    const column = names.get(field["source-id"]) ?? field.name ?? "?";
    const value = field.transform === "identity" ? column : `${field.transform}(${column})`;
    return field.direction ? `${value} ${field.direction}` : value;
  };
  const terms = (all, key, id) => {
    const fields = all?.find((each) => each[key] === id)?.fields ?? [];
    return fields.length > 0 ? code(fields.map(term).join(", ")) : undefined;
  };
  return [
    ["Partitioned by", terms(metadata["partition-specs"], "spec-id", metadata["default-spec-id"])],
    ["Sorted by", terms(metadata["sort-orders"], "order-id", metadata["default-sort-order-id"])],
  ];
}

export function tableBody({ metadata, ...table }) {
  const schema = metadata.schemas.find(
    (each) => each["schema-id"] === metadata["current-schema-id"],
  );
  const snapshots = metadata.snapshots ?? [];
  const current = snapshots.find((each) => each["snapshot-id"] === metadata["current-snapshot-id"]);
  const totals = current?.summary ?? {};
  return [
    figures([
      ["Rows", number(totals["total-records"])],
      ["Data files", number(totals["total-data-files"])],
      ["Size", size(totals["total-files-size"])],
      ["Snapshots", number(snapshots.length)],
      ["Storage", storageSystem(metadata.location)],
    ]),
    schemaSection(schema, table.governance.column_tags),
    snapshotsSection(metadata),
    section(
      "Details",
      facts([
        ["Location", storedAt(metadata.location)],
        ["Metadata file", code(table.metadata_location)],
        ...Object.entries(table.storage).map(([key, value]) => [code(key), code(value)]),
        ...layoutFacts(metadata, schema),
        ["Format version", metadata["format-version"]],
        ["UUID", code(metadata["table-uuid"])],
        ...auditFacts(table.audit),
      ]),
    ),
    propertiesSection(metadata.properties),
  ];
}

export function viewBody({ metadata, ...view }) {
  const version = metadata.versions.find(
    (each) => each["version-id"] === metadata["current-version-id"],
  );
  return [
    version.representations
      .filter((each) => each.sql !== undefined)
      .map((each) => section(["SQL", chip("plain", each.dialect)], make("pre", each.sql))),
    schemaSection(metadata.schemas.find((each) => each["schema-id"] === version["schema-id"])),
    section(
      "Details",
      facts([
        ["Location", storedAt(metadata.location)],
        ["Metadata file", code(view.metadata_location)],
        ["Version", [version["version-id"], ", of ", time(version["timestamp-ms"]), " UTC"]],
        ["UUID", code(metadata["view-uuid"])],
        ...auditFacts(view.audit),
      ]),
    ),
    propertiesSection(metadata.properties),
  ];
}
