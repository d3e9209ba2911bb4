// The bytes, in hex and as characters.

const BYTES_PER_ROW = 16;

class BytesPane {
  constructor(explorer, scroller) {
    this.explorer = explorer;
    this.model = explorer.model;
    this.rows = new Rows(
      scroller,
      (row) => this.makeRow(row),
      () => this.highlight(),
    );
    this.rows.resize(Math.ceil(this.model.bytes.length / BYTES_PER_ROW));
    scroller.addEventListener("mousemove", ({ target }) => {
      explorer.hover(target.dataset.offset ? this.model.at(Number(target.dataset.offset)) : NONE);
    });
    scroller.addEventListener("mouseleave", () => explorer.hover(NONE));
    scroller.addEventListener("click", ({ target }) => {
      if (target.dataset.offset) explorer.selectByte(Number(target.dataset.offset));
    });
    scroller.addEventListener("keydown", (event) => this.onKey(event));
  }

  onKey(event) {
    const page = BYTES_PER_ROW * this.rows.perPage;
    const step = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -BYTES_PER_ROW,
      ArrowDown: BYTES_PER_ROW,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
    }[event.key];
    if (step === undefined || event.altKey) return;
    event.preventDefault();
    const last = this.model.bytes.length - 1;
    this.explorer.selectByte(Math.max(0, Math.min(this.explorer.cursor + step, last)));
  }

  makeRow(row) {
    const { model } = this;
    const start = row * BYTES_PER_ROW;
    const [digits, characters] = [element("span", "digits"), element("span", "characters")];
    const end = Math.min(start + BYTES_PER_ROW, model.bytes.length);
    for (let offset = start; offset < end; offset++) {
      const byte = model.bytes.charCodeAt(offset);
      const field = model.at(offset);
      const isHidden = model.isHidden(offset);
      const isPlain = byte >= 0x20 && byte < 0x7f;
      const within = offset - model.offsets[field];
      const hex = element("span", "", isHidden ? "••" : byte.toString(16).padStart(2, "0"));
      const character = element("span", "", isHidden ? "•" : isPlain ? model.bytes[offset] : "·");
      for (const cell of [hex, character]) {
        cell.dataset.offset = offset;
        cell.dataset.use = model.about(field).use;
        cell.classList.toggle("lead", within < model.lead(field));
      }
      hex.classList.toggle("first", within === 0);
      character.classList.toggle("faint", !isPlain);
      digits.append(hex);
      characters.append(character);
    }
    const line = element("div", "row");
    line.append(element("span", "offset", start), digits, characters);
    return line;
  }

  highlight() {
    const { selected, hovered, cursor } = this.explorer;
    for (const cell of this.rows.window.querySelectorAll("[data-offset]")) {
      const offset = Number(cell.dataset.offset);
      cell.classList.toggle("selected", this.model.covers(selected, offset));
      cell.classList.toggle("hovered", this.model.covers(hovered, offset));
      cell.classList.toggle("cursor", offset === cursor);
    }
  }

  show(offset) {
    this.rows.reveal(Math.floor(offset / BYTES_PER_ROW));
    this.rows.draw();
  }
}
