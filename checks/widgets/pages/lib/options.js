// Options in the shapes that most libraries take.

export const SIZES = ["Small", "Medium", "Large"];

export const options = (labels) => labels.map((label) => ({ label, value: label }));

export const PLACES = [
  { label: "North", value: "North", children: options(["Pier", "Dock"]) },
  { label: "South", value: "South", children: options(["Mill", "Ford"]) },
];
