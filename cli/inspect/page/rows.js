// A list of any length, of which only the rows in view exist.

const ROW_HEIGHT = 22;
// Browsers limit an element's height. Past this, a pixel of scrolling stands for several.
const SCROLL_HEIGHT_MAX = 8e6;

class Rows {
  constructor(scroller, makeRow, onDrawn) {
    this.scroller = scroller;
    this.makeRow = makeRow;
    this.onDrawn = onDrawn;
    this.count = 0;
    this.top = 0; // In the pixels of the whole list.
    this.knownScroll = 0;
    this.window = element("div", "window");
    this.track = element("div", "track");
    this.track.append(this.window);
    scroller.append(this.track);
    scroller.addEventListener("scroll", () => {
      if (scroller.scrollTop === this.knownScroll) return;
      this.knownScroll = scroller.scrollTop;
      this.top = this.knownScroll * this.scale();
      this.draw();
    });
    new ResizeObserver(() => {
      this.scrollTo(this.top);
      this.draw();
    }).observe(scroller);
  }

  get height() {
    return this.scroller.clientHeight;
  }

  get perPage() {
    return Math.max(1, Math.floor(this.height / ROW_HEIGHT) - 1);
  }

  topMax() {
    return Math.max(0, this.count * ROW_HEIGHT - this.height);
  }

  scale() {
    return Math.max(1, this.topMax() / (SCROLL_HEIGHT_MAX - this.height));
  }

  resize(count) {
    this.count = count;
    this.track.style.height = `${Math.min(count * ROW_HEIGHT, SCROLL_HEIGHT_MAX)}px`;
    this.scrollTo(this.top);
  }

  scrollTo(top) {
    this.top = Math.max(0, Math.min(top, this.topMax()));
    this.scroller.scrollTop = this.top / this.scale();
    this.knownScroll = this.scroller.scrollTop;
  }

  // Scrolls as little as it takes to a row nearby, and shows a far one with what surrounds it.
  reveal(row) {
    const top = row * ROW_HEIGHT;
    const nearest = Math.max(Math.min(this.top, top), top + ROW_HEIGHT - this.height);
    const isNear = Math.abs(nearest - this.top) <= 2 * ROW_HEIGHT;
    this.scrollTo(isNear ? nearest : top - Math.floor(this.perPage / 3) * ROW_HEIGHT);
  }

  draw() {
    const first = Math.floor(this.top / ROW_HEIGHT);
    const end = Math.min(this.count, Math.ceil((this.top + this.height) / ROW_HEIGHT));
    const rows = [];
    for (let row = first; row < end; row++) rows.push(this.makeRow(row));
    this.window.replaceChildren(...rows);
    this.window.style.top = `${this.knownScroll - (this.top % ROW_HEIGHT)}px`;
    this.onDrawn();
  }
}
