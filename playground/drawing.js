// Vectors, quaternions (wxyz), and a canvas that paints faces from back to front.
"use strict";

const add = (a, b, s = 1) => a.map((each, k) => each + s * b[k]);
const scaled = (s, a) => a.map((each) => s * each);
const dot = (a, b) => a.reduce((sum, each, k) => sum + each * b[k], 0);
const cross = (a, b) => [0, 1, 2].map((k) => a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3]);
const unitAxis = (axis) => [0, 1, 2].map((k) => Number(k === axis));
const turnAbout = (axis, angle) => [Math.cos(angle / 2), ...scaled(Math.sin(angle / 2), unitAxis(axis))];

function compose([s, ...u], [t, ...v]) {
  return [s * t - dot(u, v), ...add(add(cross(u, v), v, s), u, t)];
}

function rotate([w, ...axis], v) {
  const once = cross(axis, v);
  return add(add(v, once, 2 * w), cross(axis, once), 2);
}

class View {
  constructor(canvas, onChange) {
    Object.assign(this, { canvas, pen: canvas.getContext("2d"), azimuth: -0.25, elevation: 0.3 });
    canvas.addEventListener("pointermove", (event) => {
      if (event.buttons) {
        this.azimuth += event.movementX / 150;
        this.elevation = Math.max(-1.5, Math.min(1.5, this.elevation + event.movementY / 150));
        onChange();
      }
    });
    addEventListener("resize", onChange);
  }

  // Clears the canvas, and fits a ball into it.
  begin(center, radius) {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    const turn = compose(turnAbout(0, this.elevation), turnAbout(2, this.azimuth));
    const zoom = Math.min(width, height) / (2 * radius);
    this.project = (point) => {
      const [right, away, up] = scaled(zoom, rotate(turn, add(point, center, -1)));
      return [width / 2 + right, height / 2 - up, away];
    };
  }

  trace(points) {
    this.pen.beginPath();
    points.forEach(([x, y]) => this.pen.lineTo(x, y));
  }

  // Each body is {faces, hue, opacity}, and each face's corners are clockwise from outside.
  bodies(bodies) {
    const seen = bodies.flatMap(({ faces, hue, opacity }) => faces.flatMap((face) => {
      const corners = face.map(this.project);
      const normal = cross(add(corners[3], corners[1], -1), add(corners[2], corners[0], -1));
      const light = dot(normal, [-0.3, -0.6, -0.74]) / (Math.hypot(...normal) + 1e-12);
      const away = corners.reduce((sum, corner) => sum + corner[2], 0);
      return normal[2] < 0 ? [{ corners, away, opacity, colour: `hsl(${hue} 62% ${52 + 22 * light}% / ${opacity})` }] : [];
    }));
    for (const { corners, colour, opacity } of seen.sort((a, b) => b.away - a.away)) {
      this.trace(corners);
      this.pen.fillStyle = this.pen.strokeStyle = colour;
      this.pen.fill();
      if (opacity === 1) this.pen.stroke(); // which closes the seams
    }
  }

  line(points, colour, dashes = []) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: 1.5 }).setLineDash(dashes);
    this.trace(points.map(this.project));
    this.pen.stroke();
  }

  mark(point, symbol, colour, size = 18) {
    const [x, y] = this.project(point);
    Object.assign(this.pen, { fillStyle: colour, font: `${size}px sans-serif`, textAlign: "center", textBaseline: "middle" });
    this.pen.fillText(symbol, x, y);
  }
}
