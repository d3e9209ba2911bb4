// Where the space goes: the object from left to right, each field below the one that holds it.

const MAP_LEVELS = 5;
const OUTLINED_WIDTH_MIN = 4;

class SpaceMap {
  constructor(explorer, map, legend) {
    this.model = explorer.model;
    this.size = this.model.bytes.length;
    this.canvas = map.querySelector("canvas");
    this.canvas.addEventListener("mousemove", (event) => explorer.hover(this.fieldAt(event)));
    this.canvas.addEventListener("mouseleave", () => explorer.hover(NONE));
    this.canvas.addEventListener("click", (event) => explorer.select(this.fieldAt(event)));
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    const spent = Object.entries(this.model.data.space).filter(([, size]) => size > 0);
    spent.sort(([, left], [, right]) => right - left);
    legend.append(...spent.map(([use, size]) => this.makeLegendEntry(explorer, use, size)));
  }

  makeLegendEntry(explorer, use, size) {
    const { model } = this;
    const entry = element("button", "");
    const bar = element("span", "bar");
    bar.style.setProperty("--share", size / this.size);
    entry.dataset.use = use;
    entry.title = "Go to the next of these";
    entry.append(element("span", "", model.data.use_titles[use]), bar);
    entry.append(element("span", "size", sizeText(size)));
    entry.append(element("span", "share", shareText(size, this.size)));
    const isOfUse = (field) => field !== NONE && model.about(field).use === use;
    const begins = (field) => isOfUse(field) && !isOfUse(model.parents[field]);
    entry.addEventListener("click", () =>
      explorer.select(model.find(explorer.selected, 1, begins)),
    );
    return entry;
  }

  pathAt(x) {
    const offset = Math.floor(((x + 0.5) / this.canvas.clientWidth) * this.size);
    return this.model.path(this.model.at(Math.min(offset, this.size - 1)));
  }

  // The lowest level has the innermost fields, however deep they are.
  onLevel(path, level) {
    return (level < MAP_LEVELS - 1 ? path[level] : undefined) ?? path.at(-1) ?? NONE;
  }

  fieldAt({ offsetX, offsetY }) {
    const level = Math.floor((offsetY / this.canvas.clientHeight) * MAP_LEVELS);
    return this.onLevel(this.pathAt(offsetX), level);
  }

  draw() {
    const { canvas, model } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    if (this.size === 0) return;
    const pen = canvas.getContext("2d");
    const style = getComputedStyle(canvas);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `10px ${style.fontFamily}`;
    pen.textBaseline = "middle";
    const paths = Array.from({ length: width }, (_, x) => this.pathAt(x));
    const step = height / MAP_LEVELS;
    for (let level = 0; level < MAP_LEVELS; level++) {
      for (let left = 0, right = 0; left < width; left = right) {
        const field = this.onLevel(paths[left], level);
        while (right < width && this.onLevel(paths[right], level) === field) right++;
        const span = right - left - (right - left >= OUTLINED_WIDTH_MIN ? 1 : 0);
        pen.fillStyle = colour(this.mainUse(field, paths.slice(left, right)));
        pen.fillRect(left, level * step, span, step - 1);
        const fits = (text) => pen.measureText(text).width + 6 < span;
        const name = [model.name(field), model.about(field).name].find(fits);
        if (name && level <= model.depth(field)) {
          pen.fillStyle = colour("on-colour");
          pen.fillText(name, left + 3, (level + 0.5) * step);
        }
      }
    }
    pen.fillStyle = colour("unreadable");
    for (const { offset } of model.data.damage) {
      pen.fillRect(Math.min((offset / this.size) * width, width - 2), 0, 2, height);
    }
  }

  // A field takes the colour of most of what is in it.
  mainUse(field, paths) {
    const counts = new Map();
    for (const path of paths) {
      const { use } = this.model.about(path.at(-1) ?? field);
      counts.set(use, (counts.get(use) ?? 0) + 1);
    }
    return [...counts].reduce((most, each) => (each[1] > most[1] ? each : most))[0];
  }

  mark(marker, field) {
    marker.hidden = field === NONE;
    if (marker.hidden) return;
    marker.style.left = `${(100 * this.model.offsets[field]) / (this.size || 1)}%`;
    marker.style.width = `${(100 * this.model.size(field)) / (this.size || 1)}%`;
  }
}
