// The pieces that pages are built from. Every string becomes a text node, and never markup.

import { linkTo, nameOf } from "./place.js";

const SVG = "http://www.w3.org/2000/svg";
const ROWS_AT_FIRST = 50;

// What would hide, or reorder, the text around it. Joiners stay, as scripts and emoji need them.
const INVISIBLE = /(?![\n\t\u200c\u200d]|\r\n)[\p{Cc}\p{Cf}\u2028\u2029]/gu;

export function visible(text) {
  const spell = (mark) => `\\u${mark.codePointAt(0).toString(16).padStart(4, "0")}`;
  return String(text).replace(INVISIBLE, spell);
}

/** Replaces an element's children. Arrays are flattened, and what is absent or false is skipped. */
export function fill(element, ...children) {
  const all = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child !== undefined && child !== null && child !== false) {
      all.append(child instanceof Node ? child : visible(child));
    }
  }
  element.replaceChildren(all);
  return element;
}

/** make("span.chip.quiet", "text", node) */
export function make(description, ...children) {
  const [tag, ...classes] = description.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, children);
}

export function titled(title, element) {
  return Object.assign(element, { title: visible(title) });
}

export function icon(name) {
  const picture = document.createElementNS(SVG, "svg");
  picture.classList.add("icon", name);
  picture.setAttribute("aria-hidden", "true");
  picture.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#icon-${name}`);
  return picture;
}

export function link(place, ...children) {
  const content = children.length > 0 ? children : [icon(place.type), make("bdi", nameOf(place))];
  return Object.assign(make("a", content), { href: linkTo(place) });
}

export function button(label, onclick) {
  return Object.assign(make("button.plain", label), { type: "button", onclick });
}

export function code(text) {
  return text === undefined ? undefined : make("code", text);
}

export function chip(kind, name) {
  return make(`span.chip.${kind}`, (kind === "tag" || kind === "policy") && icon(kind), name);
}

export function empty(text) {
  return make("p.empty", text);
}

export function section(title, ...children) {
  return make("section", make("h2", title), make("div.card", children));
}

/** Pairs of a label and a value. One with no value is left out. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value !== undefined);
  return make(
    "dl.facts",
    given.map(([label, value]) => [make("dt", label), make("dd", value)]),
  );
}

export function figures(pairs) {
  const one = ([label, value]) => make("div.card", make("dt", label), make("dd", value ?? "–"));
  return make("dl.figures", pairs.map(one));
}

/** How many rows each grid of the present page shows, which outlasts a live redrawing. */
export const rowsShown = new Map();

/** Headings that end in `#` are of numbers. `cellsOf` is called only for the rows that show. */
export function grid(headings, items, cellsOf) {
  const key = headings.join();
  const cell = (tag, content, i) =>
    make(headings[i].endsWith("#") ? `${tag}.number` : tag, content);
  const row = (item) =>
    make(
      "tr",
      cellsOf(item).map((content, i) => cell("td", content, i)),
    );
  const holder = make("div.grid");
  const draw = (count) => {
    rowsShown.set(key, count);
    const head = make(
      "tr",
      headings.map((text, i) => cell("th", text.replace(/#$/, ""), i)),
    );
    return fill(
      holder,
      make("table", make("thead", head), make("tbody", items.slice(0, count).map(row))),
      items.length > count &&
        button(`Show more (${number(items.length - count)} left)`, () => draw(count * 5)),
    );
  };
  return draw(rowsShown.get(key) ?? ROWS_AT_FIRST);
}

export function propertiesSection(properties) {
  const pairs = Object.entries(properties ?? {}).map(([key, value]) => [code(key), code(value)]);
  return pairs.length > 0 && section("Properties", facts(pairs));
}

/** Digits are grouped as text, so that no count is rounded. */
export function number(count) {
  return /^\d+$/.test(count) ? String(count).replace(/\B(?=(\d{3})+$)/g, ",") : count;
}

export function size(bytes) {
  if (!/^\d+$/.test(bytes)) {
    return bytes;
  }
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

/** In UTC, as `growler log` has it. A client may have stored a time that no Date can hold. */
export function time(wallMs) {
  const moment = new Date(Number(wallMs));
  return Number.isNaN(moment.getTime())
    ? wallMs
    : titled(moment.toString(), make("time", moment.toISOString().replace(/T(.{8}).*/, " $1")));
}

export function auditFacts(audit) {
  const stamp = (wallMs, who) => wallMs && [time(wallMs), " UTC by ", make("bdi", who)];
  return [["Created", stamp(audit?.create_time_ms, audit?.creator)]];
}

const STORAGE_SYSTEMS = [
  [/^s3[an]?:/i, "S3"],
  [/^(gs|gcs):/i, "Google Cloud Storage"],
  [/^(abfs|wasb)s?:/i, "Azure Storage"],
  [/^oss:/i, "Alibaba OSS"],
  [/^s?(web)?hdfs:/i, "HDFS"],
  [/^(file:|\/)/i, "Local disk"],
];

export function storageSystem(location) {
  return STORAGE_SYSTEMS.find(([scheme]) => scheme.test(location))?.[1] ?? "Other";
}

/** A location is never a link: it is whatever a client wrote. */
export function storedAt(location) {
  return [chip("system", storageSystem(location)), " ", code(location)];
}
