// The models, in words.

/** By name: what it finds, what a form calls it, and what it is good for. */
export const MODELS = {
  person: ["person", "People", "Workers in any pose, near or far"],
  plant: ["plant", "Plant", "Excavators, loaders, forklifts, lorries and mobile cranes"],
  vehicle: ["vehicle", "Cars and vans", "Not buses, lorries or plant"],
  face: ["face", "Faces", "Upright, and looking at the camera"],
  fpdw: ["person", "People, by channel features", "fpdw: upright and in full view"],
  hog: ["person", "People, by HOG", "hog: upright, in full view and near"],
  covariance: ["person", "People, by covariance", "covariance: upright, in full view and near"],
};

/** The papers' classifiers are for comparisons, and miss workers that `person` finds. */
export const isFromPapers = (name) => name !== "person" && MODELS[name]?.[0] === "person";

export const hasOwnModel = (stream) => stream.models.some((name) => !MODELS[name]);

/** What its built-in models find. The label of a site's own model is not known here. */
export const labelsOf = (stream) => stream.models.flatMap((name) => MODELS[name]?.[0] ?? []);

/** The service keeps head counts only for a camera that does. */
export function seeksPeople(stream) {
  if (stream.watching) return stream.people !== null;
  return hasOwnModel(stream) || labelsOf(stream).includes("person");
}
