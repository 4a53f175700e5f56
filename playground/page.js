// Reads the controls, asks the solver, and shows its answer. The address can set any control, as in
// index.html?a=2&x=1.5.
"use strict";

const KINDS = ["Superellipsoid", "SuperCylinder", "SmoothBox", "SmoothCone", "SmoothPolytope", "Ellipsoid", "Box", "Capsule", "Cylinder", "Cone"];
const HUES = [212, 28];
const RINGS = 28;
const form = document.querySelector("form");
const value = (name) => Number(form.elements[name].value);
const show = (id, text) => (document.getElementById(id).textContent = text);
const printed = (numbers) => numbers.map((each) => each.toFixed(4).padStart(8)).join("");

function start(solver) {
  const numbers = (address, count) => Array.from(solver.HEAPF64.subarray(address / 8, address / 8 + count));
  const view = new View(document.querySelector("canvas"), update);
  const meshes = [];
  let chosen = "";

  function mesh(side) {
    const points = Array.from({ length: RINGS + 1 }, (_, ring) => Array.from({ length: 2 * RINGS + 1 }, (_, step) => {
      const [polar, around] = [(Math.PI * ring) / RINGS, (Math.PI * step) / RINGS];
      const direction = [Math.sin(polar) * Math.cos(around), Math.sin(polar) * Math.sin(around), Math.cos(polar)];
      return numbers(solver._surface_point(side, ...direction), 3);
    }));
    return points.slice(1).flatMap((row, ring) => row.slice(1).map((corner, step) => [points[ring][step], points[ring][step + 1], corner, row[step]]));
  }

  function chooseShapes() {
    const wanted = ["a", "b", "beta", "n"].map(value).join();
    if (wanted === chosen) return;
    chosen = wanted;
    const problems = ["a", "b"].map((name, side) => solver.UTF8ToString(solver._choose_shape(side, value(name), value("beta"), value("n"))));
    show("problem", problems.join(" "));
    problems.forEach((problem, side) => problem || (meshes[side] = mesh(side)));
  }

  // The layout is solve_pose's, in solver.c.
  function solve(pos, quat, iterations = 0) {
    const all = numbers(solver._solve_pose(...pos, ...quat, iterations), 39);
    const [point, normal, witnessA, witnessB] = [4, 7, 10, 13].map((first) => all.slice(first, first + 3));
    const iterate = { point: all.slice(34, 37), alpha: all[37], residual: all[38] };
    return { alpha: all[0], gap: all[1], evaluations: all[2], status: all[3], point, normal, witnessA, witnessB, jacobian: all.slice(16, 34), iterate };
  }

  function newtonPath(pos, quat, contact) {
    const slider = form.elements.iteration, atEnd = value("iteration") === Number(slider.max);
    slider.disabled = value("a") > 5 || value("b") > 5;
    slider.max = contact.evaluations;
    if (atEnd) slider.value = slider.max;
    const path = slider.disabled ? [] : Array.from({ length: value("iteration") }, (_, iteration) => solve(pos, quat, iteration + 1).iterate);
    const last = path.at(-1);
    show("iterate", last ? `α ≤ ${last.alpha.toFixed(10)}, residual ${last.residual.toExponential(1)}` : "Exact shapes are solved by a search instead.");
    return path;
  }

  function nudge(pos, quat, contact) {
    const [axis, size] = [value("axis"), value("nudge")];
    const moved = axis < 3 ? solve(pos, compose(quat, turnAbout(axis, size))) : solve(add(pos, rotate(quat, unitAxis(axis - 3)), size), quat);
    const predicted = add(contact.point, [0, 1, 2].map((row) => contact.jacobian[6 * row + axis]), size);
    const apart = (a, b) => Math.hypot(...add(a, b, -1)).toPrecision(2);
    const caution = contact.status & 1536 ? " The contact is flat or at a kink, so the Jacobian does not hold." : "";
    show("prediction", `The point moves ${apart(moved.point, contact.point)}, and the prediction misses it by ${apart(moved.point, predicted)}.${caution}`);
    return { resolved: moved.point, predicted };
  }

  function draw(pos, quat, contact, path, { resolved, predicted }) {
    const placed = (side, scale) => meshes[side].map((face) => face.map((p) => (side ? add(pos, rotate(quat, p), scale) : scaled(scale, p))));
    view.begin(scaled(0.5, pos), Math.hypot(...pos) / 2 + 1.15 * Math.max(1, contact.alpha));
    for (const [scale, opacity] of [[1, 1], [contact.alpha, contact.alpha < 1 ? 0.4 : 0.2]]) {
      view.bodies(HUES.map((hue, side) => ({ faces: placed(side, scale), hue, opacity })));
    }
    view.line([contact.witnessA, contact.point, contact.witnessB], "#445", [4, 4]);
    view.line([contact.point, add(contact.point, contact.normal, 0.6)], "#000");
    view.line(path.map((each) => each.point), "#8a2be2");
    path.forEach((each) => view.mark(each.point, "■", "#8a2be2", 9));
    view.line([contact.point, predicted], "#0a8a3a", [2, 3]);
    view.mark(contact.witnessA, "●", "#1456a0");
    view.mark(contact.witnessB, "●", "#b8560f");
    view.mark(contact.point, "●", "#000", 14);
    view.mark(resolved, "○", "#0a8a3a", 22);
    view.mark(predicted, "✕", "#0a8a3a");
  }

  function update() {
    chooseShapes();
    const pos = ["x", "y", "z"].map(value);
    const quat = ["roll", "pitch", "yaw"].reduce((q, name, axis) => compose(turnAbout(axis, (value(name) * Math.PI) / 180), q), [1, 0, 0, 0]);
    const contact = solve(pos, quat), path = newtonPath(pos, quat, contact), nudged = nudge(pos, quat, contact);
    draw(pos, quat, contact, path, nudged);
    const state = contact.alpha > 1 ? "apart" : "overlapping";
    show("results", `α      ${printed([contact.alpha])}  ${state}\ngap    ${printed([contact.gap])}\npoint  ${printed(contact.point)}\nnormal ${printed(contact.normal)}`);
    form.querySelectorAll("output").forEach((output) => (output.value = output.previousElementSibling.value));
    document.body.dataset.solved = JSON.stringify({ ...contact, ...nudged, path });
  }

  form.addEventListener("input", update);
  update();
}

for (const name of ["a", "b"]) form.elements[name].append(...KINDS.map((kind, number) => new Option(kind, number)));
form.elements.b.value = 3;
for (const [name, given] of new URLSearchParams(location.search)) {
  if (form.elements[name] && given !== "" && Number.isFinite(Number(given))) form.elements[name].value = given;
}
Promise.resolve().then(() => loadSolver()).then(start, (error) => show("problem", `The solver could not be loaded: ${error}`));
