// Signs in, follows the address, and keeps what is shown up to date.

import { ask, Failure, forgetToken, hasToken, signIn } from "./api.js";
import { showCommits } from "./commits.js";
import { chip, empty, fill, make, rowsShown, visible } from "./dom.js";
import { drawFailure, drawPage, readPage } from "./pages.js";
import { linkTo, nameOf, placeOf, TOP } from "./place.js";
import { childrenOf, Tree } from "./tree.js";

// A call that waited for a commit would hold one of the catalog's workers for each open tab.
const POLL_MS = 2000;
// Roles, catalogs and inherited tags change with no commit to what is on the screen.
const REREAD_MS = 30000;
const COMMITS_SHOWN = 30;

const element = (id) => document.getElementById(id);
const pause = (duration) => new Promise((resolve) => setTimeout(resolve, duration));

let session = null; // { caller, tree, readAt }
let visit = null; // What is on the screen. One that has been replaced stops by itself.

function setLiveness(state) {
  if (element("liveness").textContent !== state) {
    fill(element("liveness"), state).className = state;
  }
}

/** Takes all that the last caller saw off the page. */
function askForSecret(problem) {
  forgetToken();
  session = visit = null;
  for (const id of ["tree", "page", "commit-list", "caller"]) {
    fill(element(id));
  }
  document.title = "Sign in · Growler";
  element("workspace").hidden = element("sign-out").hidden = true;
  element("sign-in").hidden = false;
  fill(element("sign-in-problem"), problem);
  element("secret").focus();
}

async function openSession() {
  const caller = await ask("caller");
  fill(
    element("caller"),
    caller.authenticates
      ? [make("bdi", caller.principal), caller.is_administrator && chip("plain", "administrator")]
      : make("span.quiet", "Authentication is off"),
  );
  element("sign-out").hidden = !hasToken();
  element("workspace").hidden = false;
  return { caller, tree: new Tree(element("tree")), readAt: Date.now() };
}

/** The only catalog that there is, or else the nearest place that offers a choice. */
async function firstChoice() {
  let place = TOP;
  while (place.type !== "catalog") {
    const { places } = await childrenOf(place);
    if (places.length !== 1) {
      break;
    }
    place = places[0];
  }
  return place;
}

class Visit {
  constructor(place) {
    this.place = place;
  }

  /** Redraws only for a change, so that a selection or a focus is not lost. */
  drawIfNew(data, draw) {
    const shown = JSON.stringify(data);
    if (visit === this && shown !== this.shown) {
      fill(element("page"), draw());
      this.shown = shown;
    }
  }

  async readPage() {
    const data = await readPage(this.place, session.caller);
    this.drawIfNew(data, () => drawPage(this.place, data));
  }

  /** Returns whether the list has changed, and whether the catalog has. */
  async readCommits() {
    const listed = await ask("events", this.place, { limit: COMMITS_SHOWN }).catch((failure) => {
      if (visit === this && !failure.mayPass) {
        fill(element("commit-list"));
      }
      throw failure;
    });
    const positions = (listed.events ?? []).map((event) => event.position);
    const before = this.commits;
    this.commits = { list: positions.join(), latest: positions[0] ?? 0, at: listed.position };
    const hasNews = this.commits.list !== before?.list;
    if (hasNews && visit === this) {
      showCommits(element("commit-list"), this.place, listed, before?.latest ?? Infinity);
    }
    return { hasNews, hasMoved: before !== undefined && listed.position !== before.at };
  }

  async update() {
    session ??= await openSession();
    const { place, isSound } = this;
    const { tree } = session;
    if (location.hash === "") {
      const first = await firstChoice();
      return visit === this && location.replace(linkTo(first));
    }
    if (!isSound) {
      tree.reveal(place);
    }
    const { hasNews, hasMoved } = place.catalog ? await this.readCommits() : {};
    if (visit !== this) {
      return;
    }
    const isStale = Date.now() - session.readAt > REREAD_MS;
    if (isStale) {
      session.readAt = Date.now();
    }
    this.isSound = true;
    // A compaction changes the size of a catalog's log, and leaves no event.
    await Promise.all([
      (!isSound || isStale || hasNews || place.type === "catalog") && this.readPage(),
      isStale ? tree.refresh(TOP) : (hasMoved || (isSound && hasNews)) && tree.refresh(place),
    ]);
  }

  /** Returns whether to go on. What is refused is not asked again, which would fill the audit log. */
  fail(failure) {
    if (failure.status === 401) {
      askForSecret(hasToken() && `Please sign in again: ${failure.message}`);
      return false;
    }
    const wasSound = this.isSound;
    this.isSound = false;
    element("workspace").hidden = false;
    setLiveness(failure.mayPass ? "reconnecting" : "paused");
    if (!failure.mayPass || this.shown === undefined) {
      this.drawIfNew(failure.message, () => drawFailure(this.place, failure));
    }
    if (!failure.mayPass && wasSound) {
      session.tree.refresh(TOP);
    }
    return failure.mayPass === true;
  }

  async run() {
    for (; visit === this; await pause(POLL_MS)) {
      try {
        if (document.hidden && this.isSound) {
          continue;
        }
        await this.update();
        if (visit === this) {
          setLiveness("live");
        }
      } catch (failure) {
        if (visit !== this || !this.fail(failure)) {
          return;
        }
      }
    }
  }
}

function followAddress() {
  const place = placeOf(location.hash);
  visit = new Visit(place ?? TOP);
  rowsShown.clear();
  document.title = `${visible(nameOf(visit.place))} · Growler`;
  element("sign-in").hidden = true;
  element("commits").hidden = !place?.catalog;
  fill(element("commit-list"));
  fill(element("page"), make("div.loading", empty("Loading…"))).scrollTop = 0;
  setLiveness("");
  if (place === null) {
    visit.fail(new Failure(404, "This link names nothing."));
  } else {
    visit.run();
  }
}

element("sign-in").onsubmit = async (event) => {
  event.preventDefault();
  try {
    await signIn(
      element("secret")
        .value.trim()
        .replace(/^bearer\s+/i, ""),
    );
    element("secret").value = "";
    followAddress();
  } catch (failure) {
    fill(element("sign-in-problem"), failure.message);
  }
};
element("sign-out").onclick = () => askForSecret();
addEventListener("hashchange", followAddress);
followAddress();
