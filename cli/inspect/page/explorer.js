// Joins the panes. All that comes from the object is set as text, never as markup.

const VALUE_TEXT_MAX = 200000;

const byId = (id) => document.getElementById(id);

class Explorer {
  constructor(data) {
    this.model = new Model(data);
    this.selected = 0;
    this.hovered = NONE;
    this.cursor = 0; // A byte of the selected field.
    this.showFindings(data);
    this.map = new SpaceMap(this, byId("map"), byId("legend"));
    this.bytes = new BytesPane(this, byId("bytes"));
    this.fields = new FieldsPane(this, byId("fields"));
    const search = byId("search");
    search.addEventListener("input", () => (byId("search-outcome").textContent = ""));
    search.addEventListener("keydown", ({ key, shiftKey }) => {
      if (key === "Enter") this.search(search.value.trim(), shiftKey ? -1 : 1);
      if (key === "Escape") byId("fields").focus();
    });
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === search) return;
      event.preventDefault();
      search.select();
    });
    this.select(data.damage.length > 0 ? this.damagedField(0) : 0);
    byId("fields").focus();
  }

  // The findings list damage in the order of the fields.
  damagedField(index) {
    let field = NONE;
    for (let i = 0; i <= index; i++) field = this.model.find(field, 1, this.model.damage);
    return field;
  }

  showFindings(data) {
    const title = legible(data.title);
    document.title = `${title} · ${document.title}`;
    byId("title").textContent = title;
    const facts = [
      data.kind !== title && data.kind,
      counted(data.size, "byte"),
      data.frame_count > 0 && counted(data.frame_count, "frame"),
      data.record_count > 0 && counted(data.record_count, "record"),
    ];
    byId("facts").textContent = facts.filter(Boolean).join(" · ");
    const isDamaged = data.damage_count > 0;
    byId("verdict").textContent = isDamaged ? counted(data.damage_count, "fault") : "No damage";
    byId("verdict").className = isDamaged ? "damaged" : "sound";
    byId("damage").hidden = !isDamaged;
    data.damage.forEach(({ offset, message }, index) => {
      const entry = element("button", "");
      entry.append(element("b", "", `offset ${offset}`), message);
      entry.addEventListener("click", () => this.select(this.damagedField(index)));
      byId("damage").append(entry);
    });
  }

  select(field, cursor = this.model.offsets[field]) {
    if (field === NONE) return;
    this.selected = field;
    this.cursor = cursor;
    this.showDetails(field);
    this.map.mark(byId("map-selected"), field);
    this.fields.show(field);
    this.bytes.show(cursor);
  }

  selectByte(offset) {
    this.select(this.model.at(offset), offset);
  }

  hover(field) {
    if (field === this.hovered) return;
    const { model } = this;
    this.hovered = field;
    const names = model.path(field).map((each) => model.name(each));
    byId("hover").textContent =
      field === NONE ? "" : `${names.slice(-3).join(" › ")} · ${sizeText(model.size(field))}`;
    this.map.mark(byId("map-hovered"), field);
    this.bytes.highlight();
    this.fields.highlight();
  }

  showDetails(field) {
    const { model } = this;
    const { type, kind, hidden } = model.about(field);
    const steps = model.path(field).map((each) => {
      const step = element("button", "", model.name(each));
      step.addEventListener("click", () => {
        this.select(each);
        byId("fields").focus();
      });
      return step;
    });
    byId("path").replaceChildren(...steps);
    const [size, lead] = [model.size(field), model.lead(field)];
    byId("place").textContent = [
      type,
      `offset ${model.offsets[field]}`,
      counted(size, "byte") + (lead > 0 ? ` (${lead} before the value)` : ""),
      shareText(size, model.bytes.length),
    ].join(" · ");

    const value = model.value(field) || "";
    const start = value.slice(0, VALUE_TEXT_MAX);
    const lines = kind === "json" ? start.split("\n") : [start];
    const remarks = [
      start.length < value.length && "cut here: the text and JSON forms have it all",
      kind === "json" && "inflated from these bytes",
      hidden && "what may be secret is not in this page",
      model.note(field),
      ...model.spending(field).map(([name, total]) => `${name} ${sizeText(total)}`),
    ].filter(Boolean);
    const shown = byId("value");
    shown.replaceChildren(lines.map(legible).join("\n"));
    shown.append(element("span", "fault", model.damage(field) || ""));
    shown.append(element("span", "note", legible(remarks.join(" · "))));
    shown.classList.toggle("document", kind === "json");
    shown.scrollTop = 0;
  }

  search(query, direction) {
    if (query === "") return;
    const { model } = this;
    const offset = /^@(\d+|0x[\da-f]+)$/i.test(query) ? Number(query.slice(1)) : null;
    const wanted = query.toLowerCase();
    const has = (text) => text !== 0 && text.toLowerCase().includes(wanted);
    const isNamed = model.data.labels.map(({ name }) => has(name));
    const matches = (field) =>
      isNamed[model.label(field)] || has(model.value(field)) || has(model.note(field));
    const found =
      offset === null ? model.find(this.selected, direction, matches) : model.at(offset);
    byId("search-outcome").textContent = found === NONE ? "Not found" : "";
    this.select(found, offset ?? undefined);
  }
}

new Explorer(JSON.parse(byId("data").textContent));
byId("data").remove();
