// Paints the memory map on a canvas, and tells what lies under a point. Time goes across, and addresses up.

const AXIS = { left: 76, right: 10, top: 22, bottom: 24 };
const KINDS = ["temporary", "copy", "input", "result", "workspace"];
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** Round values between the two, at most about `count` of them. */
function ticks(low, high, count, base) {
  const least = Math.max((high - low) / count, 1);
  const power = base ** Math.floor(Math.log(least) / Math.log(base));
  const step = power * (base === 2 ? [1, 2] : [1, 2, 5, 10]).find((factor) => power * factor >= least);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

class MemoryPlot {
  constructor(canvas, map) {
    Object.assign(this, { canvas, map, pen: canvas.getContext("2d"), chosen: null, matches: null });
    this.ceiling = 1.03 * map.tensors.reduce((most, each) => Math.max(most, each.address + each.bytes), map.arena_bytes ?? 0);
    this.laneHeight = clamp(160 / map.lanes.length, 2, 16);
    this.laneOf = new Map(map.lanes.map(([stream], i) => [stream, i]));
    this.lanesHeight = this.laneHeight * map.lanes.length;
    this.show(0, map.times, 0, this.ceiling);
  }

  get width() { return this.canvas.clientWidth - AXIS.left - AXIS.right; }
  get height() { return this.canvas.clientHeight - AXIS.top - AXIS.bottom - this.lanesHeight; }
  x(time) { return AXIS.left + ((time - this.start) / this.duration) * this.width; }
  y(address) { return AXIS.top + (1 - (address - this.floor) / this.span) * this.height; }
  laneY(stream) { return AXIS.top + this.height + AXIS.bottom + (this.laneOf.get(stream) + 0.5) * this.laneHeight; }

  // Moving

  show(start, duration, floor, span) {
    this.duration = clamp(duration, Math.min(4, this.map.times), this.map.times);
    this.span = clamp(span, Math.min(16, this.ceiling), this.ceiling);
    this.start = clamp(start, 0, this.map.times - this.duration);
    this.floor = clamp(floor, 0, this.ceiling - this.span);
  }

  /** The point, in shares of the plot from its bottom left, stays where it is. */
  zoom(across, up, x = 0.5, y = 0.5) {
    const [time, address] = [this.start + x * this.duration, this.floor + y * this.span];
    this.show(0, this.duration / across, 0, this.span / up);
    this.show(time - x * this.duration, this.duration, address - y * this.span, this.span);
  }

  /** By shares of the plot. */
  pan(across, up) {
    this.show(this.start + across * this.duration, this.duration, this.floor + up * this.span, this.span);
  }

  /** Zooms no more than it takes to see the tensor well. */
  reveal({ born, dies, address, bytes }) {
    this.show(0, 20 * (dies + 1 - born), 0, 20 * bytes);
    this.show((born + dies + 1 - this.duration) / 2, this.duration, address + (bytes - this.span) / 2, this.span);
  }

  // Finding

  /** Cut to the plot. No box is thinner than a pixel. */
  boxOf({ born, dies, address, bytes }) {
    const [left, right] = [born, dies + 1].map((time) => clamp(this.x(time), -9, this.canvas.clientWidth + 9));
    const [top, bottom] = [address + bytes, address].map((each) => clamp(this.y(each), -9, this.canvas.clientHeight + 9));
    return [left, top, Math.max(right - left, 1), Math.max(bottom - top, 1)];
  }

  /** The smallest box under the point, or else one that nearly is. */
  tensorAt(x, y) {
    const within = (slack) => (tensor) => {
      const [left, top, width, height] = this.boxOf(tensor);
      return left - slack <= x && x <= left + width + slack && top - slack <= y && y <= top + height + slack;
    };
    const tensors = x >= AXIS.left && y <= AXIS.top + this.height + 3 ? this.visible : [];
    return tensors.findLast(within(0)) ?? tensors.findLast(within(3));
  }

  endsOf([, ...nodes]) { return nodes.map(([, time, stream]) => [this.x(time + 0.5), this.laneY(stream)]); }

  /** The one whose line is nearest to the point, if it is near. */
  signalAt(x, y) {
    let [nearest, least] = [null, 5];
    for (const signal of y > AXIS.top + this.height ? this.map.signals : []) {
      const [[x0, y0], [x1, y1]] = this.endsOf(signal);
      const share = clamp(((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2), 0, 1);
      const distance = Math.hypot(x0 + share * (x1 - x0) - x, y0 + share * (y1 - y0) - y);
      if (distance < least) [nearest, least] = [signal, distance];
    }
    return nearest;
  }

  // Painting

  paint() {
    const { canvas, pen } = this;
    [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((each) => each * devicePixelRatio);
    const style = getComputedStyle(canvas);
    const names = [...KINDS, "overlap", "panel", "line", "ink", "faint", "edge", "accent", "order"];
    this.colours = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    this.visible = this.map.tensors.filter(({ born, dies, address, bytes }) =>
      dies + 1 > this.start && born < this.start + this.duration && address + bytes > this.floor && address < this.floor + this.span);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    pen.textBaseline = "middle";
    this.paintAxes();
    this.clipped(AXIS.top, this.height, () => this.paintTensors());
    this.clipped(AXIS.top + this.height, AXIS.bottom + this.lanesHeight, () => this.paintLanes());
    this.paintPeak();
  }

  clipped(top, height, paint) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(AXIS.left, top, this.width, height);
    this.pen.clip();
    paint();
    this.pen.restore();
  }

  text(text, x, y, textAlign, colour) {
    Object.assign(this.pen, { textAlign, fillStyle: this.colours[colour] }).fillText(text, x, y);
  }

  line(points, colour, lineWidth = 1, dashes = []) {
    const pen = Object.assign(this.pen, { strokeStyle: this.colours[colour], lineWidth });
    pen.setLineDash(dashes);
    pen.beginPath();
    for (const point of points) pen.lineTo(...point);
    pen.stroke();
    pen.setLineDash([]);
  }

  level(address, ...style) {
    this.line([[AXIS.left, this.y(address)], [AXIS.left + this.width, this.y(address)]], ...style);
  }

  /** Zoomed far in, addresses are written in full, since rounded ones would all read the same. */
  paintAxes() {
    const label = this.span < (this.floor + this.span) / 4 ? (address) => `0x${address.toString(16)}` : size;
    for (const address of ticks(this.floor, this.floor + this.span, 8, 2)) {
      this.level(address, "line");
      this.text(label(address), AXIS.left - 5, this.y(address), "right", "faint");
    }
    for (const time of ticks(this.start, this.start + this.duration - 0.5, this.width / 80, 10)) {
      this.text(number(time), this.x(time + 0.5), AXIS.top + this.height + 11, "center", "faint");
    }
    if (this.laneHeight < 10) return;
    for (const [stream] of this.map.lanes) this.text(`stream ${stream}`, AXIS.left - 5, this.laneY(stream), "right", "faint");
  }

  paintTensors() {
    const { pen, map } = this;
    for (const tensor of this.visible) if (!tensor.overlaps) this.paintTensor(tensor);
    for (const tensor of this.visible) if (tensor.overlaps) this.paintTensor(tensor);
    pen.globalAlpha = 1;
    const corners = map.curve.flatMap(([time, bytes], i) => [[time, map.curve[i - 1]?.[1] ?? 0], [time, bytes]]);
    this.line(corners.map(([time, bytes]) => [this.x(time), clamp(this.y(bytes), -9, 9 + this.canvas.clientHeight)]), "ink", 1.2);
    if (map.arena_bytes !== null) {
      this.level(map.arena_bytes, "faint", 1, [5, 4]);
      this.text(`arena ${size(map.arena_bytes)}`, AXIS.left + 4, this.y(map.arena_bytes) + 9, "left", "ink");
    }
    if (this.chosen) Object.assign(pen, { strokeStyle: this.colours.accent, lineWidth: 3 }).strokeRect(...this.boxOf(this.chosen));
  }

  /** Boxes that overlap are translucent, so that their common part shows, and large enough to be noticed. Slivers are pale. */
  paintTensor(tensor) {
    const [left, top, width, height] = this.boxOf(tensor);
    const pen = this.pen;
    const gap = tensor.overlaps ? -2 * (Math.min(width, height) < 3) : Number(Math.min(width, height) > 3) / 2;
    const weight = tensor.overlaps ? 0.7 : clamp((tensor.bytes / this.span) * this.height, 0.25, 1);
    pen.globalAlpha = !this.matches ? weight : this.matches.has(tensor) ? 1 : 0.15;
    pen.fillStyle = this.colours[tensor.overlaps ? "overlap" : tensor.kind];
    pen.fillRect(left + gap, top + gap, width - 2 * gap, height - 2 * gap);
    const start = Math.max(left, AXIS.left) + 4;
    if (height < 14 || left + width - start < 40) return;
    const name = printable(tensorName(tensor));
    if (start + pen.measureText(name).width < left + width) this.text(name, start, top + height / 2, "left", "ink");
  }

  paintLanes() {
    const { pen, laneHeight } = this;
    for (const [stream, runs] of this.map.lanes) {
      const y = this.laneY(stream);
      this.line([[AXIS.left, y], [AXIS.left + this.width, y]], "line");
      pen.fillStyle = this.colours.temporary;
      for (const [first, last] of runs) {
        pen.fillRect(this.x(first), y - 0.3 * laneHeight, Math.max(this.x(last + 1) - this.x(first), 1), 0.6 * laneHeight);
      }
    }
    for (const signal of this.map.signals) {
      const [[by], ends] = [signal, this.endsOf(signal)];
      if (ends.every(([x]) => x < 0) || ends.every(([x]) => x > this.canvas.clientWidth)) continue;
      this.line(ends, "order", 1, by === "event" ? [] : [3, 3]);
      pen.fillStyle = this.colours.order;
      pen.fillRect(ends[1][0] - 2, ends[1][1] - 2, 4, 4);
    }
  }

  paintPeak() {
    const x = this.x(this.map.peak_time + 0.5);
    if (x < AXIS.left || x > AXIS.left + this.width) return;
    this.line([[x, AXIS.top - 4], [x, AXIS.top + this.height]], "ink", 1, [2, 3]);
    this.text(`peak ${size(this.map.peak_bytes)}`, clamp(x, AXIS.left + 40, AXIS.left + this.width - 40), 10, "center", "ink");
  }
}
