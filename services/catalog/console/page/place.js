// A place is what the console can show: { type, metalake, catalog, path }. Its link is a fragment,
// such as #/default/main/sales/europe/table:orders, which a browser neither sends nor rewrites.

export const MEMBER_TYPES = ["table", "view", "fileset", "model"];
export const TOP = { type: "top", path: [] };

export function childOf(parent, type, name) {
  return type === "metalake" || type === "catalog"
    ? { ...parent, type, [type]: name }
    : { ...parent, type, path: [...parent.path, name] };
}

export function nameOf(place) {
  return place.path.at(-1) ?? place.catalog ?? place.metalake ?? "Metalakes";
}

export function isMember(place) {
  return MEMBER_TYPES.includes(place.type);
}

function namesOf(place) {
  return [place.metalake, place.catalog, ...place.path].filter((name) => name !== undefined);
}

function typeAtDepth(depth) {
  return ["metalake", "catalog"][depth] ?? "namespace";
}

/** The places above this one, from its metalake down. */
export function ancestorsOf(place) {
  let above = TOP;
  return namesOf(place)
    .slice(0, -1)
    .map((name, depth) => (above = childOf(above, typeAtDepth(depth), name)));
}

export function linkTo(place) {
  const segments = namesOf(place).map(encodeURIComponent);
  if (isMember(place)) {
    segments.push(`${place.type}:${segments.pop()}`);
  }
  return `#/${segments.join("/")}`;
}

/** null if the fragment names no place. */
export function placeOf(fragment) {
  const segments = fragment.replace(/^#/, "").split("/").filter(Boolean);
  let place = TOP;
  for (const [depth, segment] of segments.entries()) {
    const prefix = MEMBER_TYPES.find((type) => segment.startsWith(`${type}:`));
    const type = depth > 2 && depth === segments.length - 1 ? prefix : undefined;
    try {
      const name = decodeURIComponent(segment.slice(type ? type.length + 1 : 0));
      place = childOf(place, type ?? typeAtDepth(depth), name);
    } catch {
      return null;
    }
  }
  // These two go into a URL's path, where a dot would lead elsewhere.
  return namesOf(place)
    .slice(0, 2)
    .some((name) => name.includes("."))
    ? null
    : place;
}
