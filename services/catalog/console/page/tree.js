// The tree of objects. A branch is read when it opens, and its elements last through a refresh.

import { ask, gravitino } from "./api.js";
import { button, empty, fill, icon, link, make, titled, visible } from "./dom.js";
import { ancestorsOf, childOf, isMember, linkTo, nameOf, TOP } from "./place.js";

const CHILDREN_AT_FIRST = 200;

/** What the caller sees directly below a place, with at most `limit` of each type in a catalog. */
export async function childrenOf(place, limit = CHILDREN_AT_FIRST) {
  const named = (type, all) => ({
    places: all.map((each) => childOf(place, type, each.name)),
    hasMore: false,
  });
  if (place.type === "top") {
    return named("metalake", (await gravitino([])).metalakes);
  }
  if (place.type === "metalake") {
    return named("catalog", (await gravitino([place.metalake, "catalogs"])).identifiers);
  }
  const groups = Object.entries(await ask("children", place, { limit }));
  return {
    places: groups.flatMap(([type, { names }]) => names.map((name) => childOf(place, type, name))),
    hasMore: groups.some(([, group]) => group.has_more),
  };
}

class Branch {
  children = new Map(); // By link.
  limit = CHILDREN_AT_FIRST;
  readings = 0;
  list = Object.assign(make("ul"), { hidden: true });

  constructor(place) {
    this.place = place;
    this.link = titled(`${place.type} ${nameOf(place)}`, link(place));
    this.toggle = isMember(place) ? make("span.toggle") : make("button.toggle", icon("open"));
    if (!isMember(place)) {
      this.toggle.ariaLabel = `Contents of ${visible(nameOf(place))}`;
      this.toggle.ariaExpanded = "false";
      this.toggle.onclick = () => this.setOpen(this.list.hidden);
    }
    this.item = make("li", make("div.row", this.toggle, this.link), this.list);
  }

  async setOpen(isOpen) {
    const opens = isOpen && this.list.hidden;
    this.list.hidden = !isOpen;
    this.toggle.ariaExpanded = String(isOpen);
    if (opens) {
      this.opening = this.refresh();
    }
    await this.opening;
  }

  async refresh() {
    const reading = ++this.readings;
    const found = await childrenOf(this.place, this.limit).catch((failure) => ({ failure }));
    if (reading !== this.readings) {
      return;
    }
    if (found.failure === undefined) {
      this.show(found);
    } else if (!found.failure.mayPass || this.children.size === 0) {
      this.children.clear();
      this.shown = undefined;
      fill(this.list, make("li", empty(found.failure.message)));
    }
    const open = [...this.children.values()].filter((child) => !child.list.hidden);
    await Promise.all(open.map((child) => child.refresh()));
  }

  show({ places, hasMore }) {
    const links = places.map(linkTo);
    const shown = `${hasMore} ${links.join(" ")}`;
    if (shown === this.shown) {
      return;
    }
    this.shown = shown;
    this.children = new Map(
      links.map((key, i) => [key, this.children.get(key) ?? new Branch(places[i])]),
    );
    const showMore = () => {
      this.limit *= 5;
      this.refresh();
    };
    fill(
      this.list,
      [...this.children.values()].map((child) => child.item),
      places.length === 0 && make("li", empty("Nothing to show")),
      hasMore && make("li", button("Show more", showMore)),
    );
  }
}

export class Tree {
  top = new Branch(TOP);

  constructor(holder) {
    fill(holder, this.top.list);
  }

  /** Opens the way to a place, and marks it. */
  async reveal(place) {
    this.wanted = place;
    let branch = this.top;
    await branch.setOpen(true);
    for (const step of place.type === "top" ? [] : [...ancestorsOf(place), place]) {
      if (!branch.children.has(linkTo(step))) {
        await branch.refresh();
      }
      branch = branch.children.get(linkTo(step));
      if (branch === undefined) {
        break;
      }
      if (!isMember(step)) {
        await branch.setOpen(true);
      }
    }
    if (this.wanted === place) {
      this.marked?.removeAttribute("aria-current");
      this.marked = branch?.link;
      this.marked?.setAttribute("aria-current", "page");
      this.marked?.scrollIntoView({ block: "nearest" });
    }
  }

  /** Reads again the open branches of the place's catalog, or all of them if it is in none. */
  async refresh(place) {
    let branch = this.top;
    for (const step of place.catalog ? [...ancestorsOf(place), place].slice(0, 2) : []) {
      branch = branch.children.get(linkTo(step)) ?? branch;
    }
    await branch.refresh();
  }
}
