// The tree of fields.

const ROW_TEXT_MAX = 200;
const PREVIEW_FIELDS_MAX = 40;

class FieldsPane {
  constructor(explorer, scroller) {
    this.explorer = explorer;
    this.model = explorer.model;
    this.isOpen = new Uint8Array(this.model.count);
    this.listed = new Uint32Array(this.model.count); // The field of each row.
    this.rows = new Rows(
      scroller,
      (row) => this.makeRow(this.listed[row]),
      () => this.highlight(),
    );
    this.isOpen[0] = 1;
    this.list();
    const fieldOf = ({ target }) => Number(target.closest(".row")?.dataset.field ?? NONE);
    scroller.addEventListener("mousemove", (event) => explorer.hover(fieldOf(event)));
    scroller.addEventListener("mouseleave", () => explorer.hover(NONE));
    scroller.addEventListener("click", (event) => {
      const field = fieldOf(event);
      if (field === NONE) return;
      const toggles = field === explorer.selected || event.target.matches(".twist");
      this.setOpen(field, !(toggles && this.isOpen[field]));
      explorer.select(field);
    });
    scroller.addEventListener("keydown", (event) => this.onKey(event));
  }

  list() {
    let count = 0;
    for (let field = 0; field < this.model.count; ) {
      this.listed[count++] = field;
      field = this.isOpen[field] ? field + 1 : this.model.afters[field];
    }
    this.rows.resize(count);
  }

  setOpen(field, isOpen) {
    this.isOpen[field] = isOpen;
    this.list();
  }

  rowOf(field) {
    return partitionPoint(this.rows.count, (row) => this.listed[row] < field);
  }

  onKey(event) {
    const { model } = this;
    const field = this.explorer.selected;
    const canClose = model.hasChildren(field) && this.isOpen[field];
    const moved = (step) =>
      this.listed[Math.max(0, Math.min(this.rowOf(field) + step, this.rows.count - 1))];
    // Each gives the field to move to, or nothing.
    const action = {
      ArrowUp: () => moved(-1),
      ArrowDown: () => moved(1),
      PageUp: () => moved(-this.rows.perPage),
      PageDown: () => moved(this.rows.perPage),
      Home: () => moved(-Infinity),
      End: () => moved(Infinity),
      ArrowRight: () => (canClose ? field + 1 : this.setOpen(field, true)),
      ArrowLeft: () => (canClose ? this.setOpen(field, false) : model.path(field).at(-2)),
      Enter: () => this.setOpen(field, !canClose),
      "*": () => {
        this.isOpen.fill(1, field, model.afters[field]);
        this.list();
      },
    }[event.key];
    if (action === undefined || event.altKey) return;
    event.preventDefault();
    this.explorer.select(action() ?? field);
  }

  valueText(field) {
    const { kind } = this.model.about(field);
    if (kind === "none") return "";
    const start = this.model.value(field).slice(0, ROW_TEXT_MAX);
    if (kind === "json") return legible(start.replace(/\n */g, " "));
    return kind === "text" ? `"${legible(start)}"` : start;
  }

  // What tells a closed field from its neighbours: its first texts, or else its first fields.
  preview(field) {
    const { model } = this;
    const [texts, children] = [new Set(), new Set()];
    const end = Math.min(model.afters[field], field + PREVIEW_FIELDS_MAX);
    if (model.about(field).type === "packed") {
      const values = Array.from({ length: end - field - 1 }, (_, i) => field + 1 + i);
      return values.map((each) => this.valueText(each)).join(", ");
    }
    for (let each = field + 1; each < end; each++) {
      const { name, kind } = model.about(each);
      if (kind === "text") texts.add(this.valueText(each));
      if (name.endsWith("_id") && model.note(each)) texts.add(`"${legible(model.note(each))}"`);
      if (model.parents[each] === field) children.add(name);
    }
    return [...(texts.size > 0 ? texts : children)].slice(0, 4).join(", ");
  }

  makeRow(field) {
    const { model } = this;
    const { kind, use, hidden } = model.about(field);
    const hasChildren = model.hasChildren(field);
    const isOpen = Boolean(this.isOpen[field]);
    const content = element("span", "content");
    const add = (className, text) => text && content.append(element("span", className, text));
    add("name", model.name(field));
    add("tag", hidden && (kind === "none" ? "hidden" : "partly hidden"));
    add(`value ${kind}`, this.valueText(field));
    add("fault", model.damage(field));
    add("note", model.note(field) && legible(model.note(field)));
    add("note", hasChildren && !isOpen && this.preview(field));

    const row = element("div", "row");
    row.id = `field-${field}`;
    Object.assign(row.dataset, { field, use });
    row.classList.toggle("damaged", Boolean(model.holdsDamage[field]));
    row.setAttribute("role", "treeitem");
    row.setAttribute("aria-level", model.depth(field) + 1);
    if (hasChildren) row.setAttribute("aria-expanded", isOpen);
    row.style.setProperty("--depth", model.depth(field));
    row.append(element("span", "twist"), content);
    row.append(element("span", "size", sizeText(model.size(field))));
    return row;
  }

  highlight() {
    const { selected, hovered } = this.explorer;
    // A field in a closed one is stood for by that.
    const path = this.model.path(hovered);
    const pointed = path.find((each) => !this.isOpen[each]) ?? hovered;
    for (const row of this.rows.window.children) {
      const field = Number(row.dataset.field);
      row.setAttribute("aria-selected", field === selected);
      row.classList.toggle("hovered", field === pointed);
    }
    this.rows.scroller.setAttribute("aria-activedescendant", `field-${selected}`);
  }

  show(field) {
    const closed = this.model.path(this.model.parents[field]).filter((each) => !this.isOpen[each]);
    for (const each of closed) this.isOpen[each] = 1;
    if (closed.length > 0) this.list();
    this.rows.reveal(this.rowOf(field));
    this.rows.draw();
  }
}
