// Draws shapes on plain 2-D canvases, back to front, so that no graphics card is needed.
"use strict";
const shape = JSON.parse(document.getElementById("shape").textContent);
const unpack = (text, Type) =>
  new Type(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
const mean = unpack(shape.mean, Float32Array);
const faces = unpack(shape.faces, Uint32Array);
const links = unpack(shape.links, Uint32Array);
const count = mean.length / 3;
const fieldOf = (each) => Float32Array.from(unpack(each.field, Int16Array), (value) => value * each.step);
const components = shape.components.map((each) => {
  const field = fieldOf(each);
  const lengths = Float32Array.from({ length: count }, (_, i) =>
    Math.hypot(...field.subarray(3 * i, 3 * i + 3)));
  const peak = lengths.reduce((a, b) => Math.max(a, b), 1e-30);
  return { ...each, field, heat: lengths.map((length) => length / peak) };
});

function colour({ ramp = shape.ramp }, heat, light) {
  const place = Math.min(heat, 0.9999) * (ramp.length - 1), low = Math.floor(place);
  const mix = (value, c) => (value + (ramp[low + 1][c] - value) * (place - low)) * light | 0;
  return `rgb(${ramp[low].map(mix)})`;
}

// Canvas coordinates of each point, with depth growing towards the eye.
function place(view, deviations, zoom) {
  const { field } = view.component, { width, height } = view.canvas;
  const placed = new Float32Array(mean.length), middle = [width / 2, height / 2, 0];
  for (let i = 0; i < mean.length; i += 3) {
    for (let row = 0; row < 3; row++) {
      let sum = 0;
      for (let c = 0; c < 3; c++) sum += view.turn[row][c] * (mean[i + c] + deviations * field[i + c]);
      placed[i + row] = middle[row] + (row === 1 ? -zoom : zoom) * sum;
    }
  }
  return placed;
}

function fit(view) {
  const { width, height } = view.canvas, placed = place(view, 0, 1);
  let reach = 0;
  for (let i = 0; i < placed.length; i += 3) {
    reach = Math.max(reach, Math.abs(placed[i] / width - 0.5), Math.abs(placed[i + 1] / height - 0.5));
  }
  return 0.42 / reach;
}

function drawSurface(pen, at, component) {
  const { heat } = component;
  const corner = (face, n) => 3 * faces[3 * face + n];
  const depth = Float32Array.from({ length: faces.length / 3 }, (_, f) =>
    at[corner(f, 0) + 2] + at[corner(f, 1) + 2] + at[corner(f, 2) + 2]);
  pen.lineWidth = 1; // The stroke hides the seams between triangles.
  for (const f of Uint32Array.from(depth.keys()).sort((a, b) => depth[a] - depth[b])) {
    const a = corner(f, 0), b = corner(f, 1), c = corner(f, 2);
    const ux = at[b] - at[a], uy = at[b + 1] - at[a + 1], uz = at[b + 2] - at[a + 2];
    const vx = at[c] - at[a], vy = at[c + 1] - at[a + 1], vz = at[c + 2] - at[a + 2];
    const nx = uy * vz - uz * vy, ny = uz * vx - ux * vz, nz = ux * vy - uy * vx;
    const lit = Math.abs(-0.25 * nx - 0.35 * ny + 0.9 * nz) / (Math.hypot(nx, ny, nz) || 1);
    pen.fillStyle = pen.strokeStyle =
      colour(component, (heat[a / 3] + heat[b / 3] + heat[c / 3]) / 3, 0.5 + 0.5 * lit);
    pen.beginPath();
    for (const i of [a, b, c]) pen.lineTo(at[i], at[i + 1]);
    pen.closePath();
    pen.fill();
    pen.stroke();
  }
}

function drawLinks(pen, at, style) {
  pen.strokeStyle = style;
  pen.beginPath();
  for (let e = 0; e < links.length; e += 2) {
    pen.moveTo(at[3 * links[e]], at[3 * links[e] + 1]);
    pen.lineTo(at[3 * links[e + 1]], at[3 * links[e + 1] + 1]);
  }
  pen.stroke();
}

function drawLandmarks(pen, rest, at, component, unit) {
  const { heat } = component;
  pen.lineWidth = (shape.flat ? 1.2 : 0.6) * unit;
  if (shape.flat) drawLinks(pen, rest, "#c9d0d8");
  drawLinks(pen, at, shape.flat ? "#44505e" : "#aab3bd");
  pen.lineWidth = 1.3 * unit;
  const radius = unit * Math.min(3.6, Math.max(1.2, 28 / Math.sqrt(count)));
  for (const i of Uint32Array.from(heat.keys()).sort((a, b) => heat[a] - heat[b])) {
    pen.fillStyle = pen.strokeStyle = colour(component, heat[i], 0.85);
    drawArrow(pen, rest[3 * i], rest[3 * i + 1], at[3 * i], at[3 * i + 1], 2 * radius);
    pen.beginPath();
    pen.arc(rest[3 * i], rest[3 * i + 1], 0.75 * radius, 0, 2 * Math.PI);
    pen.fill();
  }
}

function drawArrow(pen, x0, y0, x1, y1, largestHead) {
  const angle = Math.atan2(y1 - y0, x1 - x0);
  const head = Math.min(largestHead, Math.hypot(x1 - x0, y1 - y0) / 2);
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  for (const side of [-0.45, 0.45]) {
    pen.moveTo(x1, y1);
    pen.lineTo(x1 - head * Math.cos(angle + side), y1 - head * Math.sin(angle + side));
  }
  pen.stroke();
}

function draw(view) {
  const { canvas, component } = view, pen = canvas.getContext("2d");
  const unit = Math.max(2, devicePixelRatio);
  canvas.width = unit * canvas.clientWidth;
  canvas.height = unit * canvas.clientHeight;
  pen.lineJoin = pen.lineCap = "round";
  const zoom = fit(view), at = place(view, view.deviations, zoom);
  if (faces.length) drawSurface(pen, at, component);
  else drawLandmarks(pen, place(view, 0, zoom), at, component, unit * view.weight);
}

const [choice, slider, readout, peak] =
  ["choice", "slider", "readout", "peak"].map((id) => document.getElementById(id));
const main = { canvas: document.getElementById("viewer"), weight: 1.5 };
let pending = 0;

function refresh() {
  main.deviations = Number(slider.value);
  readout.value = `${main.deviations > 0 ? "+" : ""}${main.deviations.toFixed(1)} SD`;
  cancelAnimationFrame(pending);
  pending = requestAnimationFrame(() => draw(main));
}

function choose(index) {
  choice.value = index;
  main.component = components[index];
  main.turn = main.component.turn;
  peak.textContent = main.component.peak;
  refresh();
}

function turnRows(turn, a, b, angle) {
  const mix = (p, q) => turn[a].map((value, c) => p * value + q * turn[b][c]);
  const turned = [...turn], cos = Math.cos(angle), sin = Math.sin(angle);
  turned[a] = mix(cos, sin);
  turned[b] = mix(-sin, cos);
  return turned;
}

// Dragging any of the views turns them all.
function letTurn(views, redraw) {
  for (const { canvas } of views) {
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => {
      if (!event.buttons || shape.flat) return;
      const turn = turnRows(turnRows(views[0].turn, 0, 2, event.movementX / 120), 1, 2, -event.movementY / 120);
      for (const view of views) view.turn = turn;
      redraw();
    };
  }
}

choice.onchange = () => choose(choice.value);
slider.oninput = onresize = refresh;
letTurn([main], refresh);
choose(0);
draw(main);
document.querySelectorAll(".gallery a").forEach((card) => {
  const index = Number(card.dataset.choice);
  const component = components[index], deviations = faces.length ? 0 : 3;
  draw({ canvas: card.querySelector("canvas"), component, turn: component.turn, deviations, weight: 0.8 });
  card.onclick = () => choose(index);
});

document.querySelectorAll(".map").forEach((card, index) => {
  const map = shape.maps[index], field = fieldOf(map), canvases = card.querySelectorAll("canvas");
  const views = [[map.effect, map.ramp], [map.sureness, shape.ramp]].map(([heat, ramp], at) => ({
    canvas: canvases[at], turn: map.turn, deviations: 1, weight: 1.2,
    component: { field, ramp, heat: unpack(heat, Float32Array) },
  }));
  views.forEach(draw);
  const redraw = () => views.forEach(draw);
  letTurn(views, redraw);
  addEventListener("resize", redraw);
});

document.getElementById("save").onclick = ({ target }) => {
  target.download = `${choice.selectedOptions[0].text} at ${readout.value}.png`;
  target.href = main.canvas.toDataURL();
};
for (const chart of document.querySelectorAll(".card > img")) {
  const link = { className: "note save", text: "Save as SVG", href: chart.src, download: `${chart.id}.svg` };
  chart.after(Object.assign(document.createElement("a"), link));
}
