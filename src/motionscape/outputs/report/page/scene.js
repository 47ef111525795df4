// A clip's path and points on a canvas. The world has y down; dragging turns it and the wheel zooms.

const CAMERA_VALUES = 14; // a 3×4 camera-to-world matrix, then the tangents of half the view

function unpacked(text, Kind) {
  return new Kind(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
}

// A canvas maps pictures only onto parallelograms, so each half of the quadrilateral gets its own.
function paint(pen, { video, crop }, [topLeft, topRight, bottomRight, bottomLeft]) {
  for (const [corner, beside, across, sign] of [[topLeft, topRight, bottomLeft, 1], [bottomRight, bottomLeft, topRight, -1]]) {
    pen.save();
    pen.beginPath();
    for (const [x, y] of [corner, beside, across]) pen.lineTo(x, y);
    pen.clip();
    const edges = [beside, across].flatMap(([x, y]) => [sign * (x - corner[0]), sign * (y - corner[1])]);
    pen.transform(...edges, corner[0], corner[1]);
    pen.drawImage(video, ...crop, Math.min(sign, 0), Math.min(sign, 0), 1, 1);
    pen.restore();
  }
}

class Scene {
  constructor(canvas, data) {
    const rowsOf = (values, length) => Array.from({ length: values.length / length }, (_, row) => [...values.subarray(row * length, (row + 1) * length)]);
    this.canvas = canvas;
    this.frames = data.frames;
    this.cameras = rowsOf(unpacked(data.cameras, Float32Array), CAMERA_VALUES);
    this.path = this.cameras.map((camera) => [camera[3], camera[7], camera[11]]);
    this.points = rowsOf(unpacked(data.points, Int16Array), 3).map((point) => point.map((value) => value * data.unit));
    // Lifted, so that dark ground shows against the dark page.
    this.colours = rowsOf(unpacked(data.colours, Uint8Array), 3).map((rgb) => `rgb(${rgb.map((value) => Math.round(30 + 225 * (value / 255) ** 0.75))})`);
    this.frame();
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => {
      if (!event.buttons) return;
      this.yaw += event.movementX / 150;
      this.pitch = clamp(this.pitch + event.movementY / 150, -0.3, Math.PI / 2);
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom = clamp(this.zoom * Math.exp(-event.deltaY / 600), 0.3, 20);
    };
    canvas.ondblclick = () => this.frame();
  }

  // The whole path and the nearer points fill the view.
  frame() {
    const range = (axis) => {
      const along = this.points.map((point) => point[axis]).sort((a, b) => a - b);
      const bulk = along.length ? [0.1, 0.85].map((share) => along[Math.floor(share * along.length)]) : [];
      const ends = [...bulk, ...this.path.map((place) => place[axis])];
      return [Math.min(...ends), Math.max(...ends)];
    };
    const box = [0, 1, 2].map(range);
    this.centre = box.map(([least, most]) => (least + most) / 2);
    this.radius = Math.max(Math.hypot(...box.map(([least, most]) => most - least)) / 2, 0.3);
    this.floor = box[1][1] + (this.points.length ? 0 : this.radius / 2);
    Object.assign(this, { yaw: 0.5, pitch: 0.45, zoom: 1 });
  }

  projector() {
    const { width, height } = this.canvas, [cx, cy, cz] = this.centre, distance = 3 * this.radius;
    const [cosYaw, sinYaw, cosPitch, sinPitch] = [this.yaw, this.pitch].flatMap((angle) => [Math.cos(angle), Math.sin(angle)]);
    const focal = 1.25 * this.zoom * Math.min(width, 1.6 * height);
    return ([x, y, z]) => {
      const across = cosYaw * (x - cx) + sinYaw * (z - cz), along = cosYaw * (z - cz) - sinYaw * (x - cx);
      const depth = distance + cosPitch * along + sinPitch * (y - cy);
      if (depth < distance / 10) return [NaN, NaN, 0];
      return [width / 2 + (focal * across) / depth, height / 2 + (focal * (cosPitch * (y - cy) - sinPitch * along)) / depth, distance / depth];
    };
  }

  cameraAt(frame) {
    const next = this.frames.findIndex((each) => each > frame);
    if (next < 1) return { camera: this.cameras.at(-1), passed: this.frames.length };
    const share = (frame - this.frames[next - 1]) / (this.frames[next] - this.frames[next - 1]);
    return { camera: this.cameras[next - 1].map((value, at) => value + share * (this.cameras[next][at] - value)), passed: next };
  }

  // `picture` is what the camera sees: a video that is ready, and the part of it to show.
  draw(frame, picture) {
    const { canvas } = this, pixel = devicePixelRatio;
    const size = [canvas.clientWidth, canvas.clientHeight].map((length) => Math.round(length * pixel));
    const state = String([frame, Boolean(picture), this.yaw, this.pitch, this.zoom, size]);
    if (state === this.drawn) return;
    this.drawn = state;
    [canvas.width, canvas.height] = size;
    const pen = canvas.getContext("2d"), project = this.projector();
    const trace = (places, colour, width) => {
      pen.beginPath();
      for (const [x, y] of places.map(project)) pen.lineTo(x, y);
      Object.assign(pen, { strokeStyle: colour, lineWidth: width * pixel, lineJoin: "round", lineCap: "round" }).stroke();
    };

    const [x, , z] = this.centre, reach = 1.1 * this.radius;
    for (let line = -5; line <= 5; line++) {
      const offset = (line * reach) / 5;
      trace([[x + offset, this.floor, z - reach], [x + offset, this.floor, z + reach]], "#ffffff10", 1);
      trace([[x - reach, this.floor, z + offset], [x + reach, this.floor, z + offset]], "#ffffff10", 1);
    }
    const dot = clamp(55 / Math.sqrt(this.points.length), 1.4, 2.6) * this.zoom ** 0.4;
    this.points.forEach((point, at) => {
      const [left, top, nearness] = project(point);
      pen.beginPath();
      pen.arc(left, top, Math.min(dot * nearness, 5) * pixel, 0, 2 * Math.PI);
      Object.assign(pen, { fillStyle: this.colours[at] }).fill();
    });

    const { camera, passed } = this.cameraAt(frame), length = (0.2 * this.radius) / this.zoom ** 0.7;
    const inWorld = (ray) => [0, 4, 8].map((row) => camera[row + 3] + length * sum(ray.map((value, axis) => value * camera[row + axis])));
    const place = inWorld([0, 0, 0]);
    const corners = [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]].map(([u, v]) => inWorld([u * camera[12], v * camera[13], 1]));
    trace(this.path.map(([px, , pz]) => [px, this.floor, pz]), "#4fe0b530", 2);
    trace([place, [place[0], this.floor, place[2]]], "#ffffff30", 1);
    trace(this.path, "#4fe0b566", 2);
    trace([...this.path.slice(0, passed), place], "#4fe0b5", 3);
    if (picture) paint(pen, picture, corners.map(project));
    trace(corners, "#ffd27a", 1.5);
    for (const corner of corners.slice(1)) trace([place, corner], "#ffd27ab0", 1.2);
    canvas.dataset.frame = frame;
    canvas.dataset.place = place;
  }
}
