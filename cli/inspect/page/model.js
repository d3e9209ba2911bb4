"use strict";

// The object as print_page.c describes it. A field is known by its number in the order of the
// bytes, in which those within it come straight after it.

const NONE = -1;
const COLUMNS = ["label", "depth", "step", "size", "lead", "ordinal", "value", "note", "damage"];

function partitionPoint(count, isBefore) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

class Model {
  constructor(data) {
    this.data = data;
    this.bytes = atob(data.bytes);
    this.count = data.rows.length / COLUMNS.length;
    COLUMNS.forEach((name, column) => {
      this[name] = (field) => data.rows[field * COLUMNS.length + column];
    });
    this.offsets = new Uint32Array(this.count);
    this.parents = new Int32Array(this.count);
    this.afters = new Uint32Array(this.count).fill(this.count); // The first field not within it.
    this.holdsDamage = new Uint8Array(this.count);
    const open = [];
    for (let field = 0, offset = 0; field < this.count; field++) {
      this.offsets[field] = offset += this.step(field);
      while (open.length > this.depth(field)) this.afters[open.pop()] = field;
      this.parents[field] = open.at(-1) ?? NONE;
      open.push(field);
      if (this.damage(field)) for (const each of open) this.holdsDamage[each] = 1;
    }
  }

  about(field) {
    return this.data.labels[this.label(field)];
  }

  name(field) {
    const ordinal = this.ordinal(field);
    return this.about(field).name + (ordinal ? `[${ordinal - 1}]` : "");
  }

  end(field) {
    return this.offsets[field] + this.size(field);
  }

  covers(field, offset) {
    return field !== NONE && offset >= this.offsets[field] && offset < this.end(field);
  }

  hasChildren(field) {
    return this.afters[field] > field + 1;
  }

  // The names of a field's children with the bytes that each takes in all, the largest first.
  spending(field) {
    const sizes = new Map();
    for (let child = field + 1; child < this.afters[field]; child = this.afters[child]) {
      const { name } = this.about(child);
      sizes.set(name, (sizes.get(name) ?? 0) + this.size(child));
    }
    return [...sizes].sort(([, left], [, right]) => right - left);
  }

  // From the outermost field down to this one.
  path(field) {
    return field === NONE ? [] : [...this.path(this.parents[field]), field];
  }

  // The innermost field that has this byte.
  at(offset) {
    let field = partitionPoint(this.count, (each) => this.offsets[each] <= offset) - 1;
    while (field !== NONE && !this.covers(field, offset)) field = this.parents[field];
    return field;
  }

  isHidden(offset) {
    const edges = this.data.hidden;
    return partitionPoint(edges.length, (each) => edges[each] <= offset) % 2 === 1;
  }

  // The next field that passes the test, going round the end. The direction is 1 or -1.
  find(from, direction, passes) {
    for (let step = 1; step <= this.count; step++) {
      const field = (from + direction * step + this.count) % this.count;
      if (passes(field)) return field;
    }
    return NONE;
  }
}

// Spells out the characters that would hide or reorder text. Some scripts need the two joiners.
function legible(text) {
  return text.replace(/(?![\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (mark) =>
    mark === "\n" ? "\\n" : `\\u${mark.codePointAt(0).toString(16).padStart(4, "0")}`,
  );
}

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function sizeText(size) {
  if (size < 1024) return `${size} B`;
  return size < 2 ** 20 ? `${(size / 1024).toFixed(1)} KiB` : `${(size / 2 ** 20).toFixed(1)} MiB`;
}

function shareText(size, whole) {
  const percent = (100 * size) / (whole || 1);
  return size > 0 && percent < 0.1 ? "<0.1%" : `${percent.toFixed(1)}%`;
}
