// Plotly reads tags and entities in any text it is given, so users' text reaches the page only
// through textContent, or escaped by asText.
"use strict";
(() => {
  const MOST_WITHOUT_WEBGL = 5000;
  const GLYPHS = { circle: "●", "triangle-up": "▲", square: "■", diamond: "◆" };
  const byId = (id) => document.getElementById(id);
  const unpack = (text) =>
    new Float32Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  const asText = (text) => text.replace(/[&<>$%]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const rounded = (number) => String(Number(number.toPrecision(Number.isInteger(number) ? 8 : 4)));

  const content = JSON.parse(byId("content").textContent);
  const axes = content.axes.map(unpack);
  const rows = content.rows && unpack(content.rows);
  const columns = content.columns.map((column) => ({ ...column, values: unpack(column.values) }));
  const [map, tip] = [byId("map"), byId("tip")];

  const isLarge = axes[0].length > MOST_WITHOUT_WEBGL;
  const hasWebGL =
    (isLarge || axes.length > 2) && Boolean(document.createElement("canvas").getContext("webgl"));
  const step = isLarge && !hasWebGL ? Math.ceil(axes[0].length / MOST_WITHOUT_WEBGL) : 1;
  const points = [...axes[0].keys()].filter((point) => point % step === 0);
  const chosenColumn = () => columns[byId("color").value];

  function add(parent, tag, text = "") {
    const element = parent.appendChild(document.createElement(tag));
    element.textContent = text;
    return element;
  }

  function offer(id, names, chosen, isOptional) {
    const select = byId(id);
    if (isOptional) add(select, "option", "None").value = -1;
    names.forEach((name, number) => (add(select, "option", name).value = number));
    select.value = chosen < names.length ? chosen : -1;
    select.onchange = draw;
  }

  function dots(members, marker, isDeep) {
    const along = (id) => members.map((point) => axes[byId(id).value]?.[point] ?? 0);
    const isLabelled = content.labels && points.length <= content.mostLabels;
    const size = Math.max(2.5, Math.min(9, 260 / Math.sqrt(points.length)));
    return {
      type: isDeep ? "scatter3d" : isLarge && hasWebGL ? "scattergl" : "scatter",
      mode: isLabelled ? "markers+text" : "markers",
      x: along("across"),
      y: along("up"),
      z: isDeep ? along("depth") : undefined,
      text: isLabelled ? members.map((point) => asText(content.labels[point])) : undefined,
      textposition: "top center",
      customdata: members,
      hoverinfo: "none",
      marker: { size: isDeep ? size / 2 : size, ...marker },
    };
  }

  function traces(column, isDeep) {
    if (!column) return [dots(points, { color: content.plain }, isDeep)];
    const known = points.filter((point) => !Number.isNaN(column.values[point]));
    const unknown = points.filter((point) => Number.isNaN(column.values[point]));
    const behind = dots(unknown, { color: content.missing }, isDeep);
    if (column.classes) {
      const membersOf = (code) => known.filter((point) => column.values[point] === code);
      const ofClass = ({ color, symbol }, code) => dots(membersOf(code), { color, symbol }, isDeep);
      return [behind, ...column.classes.map(ofClass)];
    }
    const marker = {
      color: known.map((point) => column.values[point]),
      colorscale: content.scale.map((color, place) => [place / (content.scale.length - 1), color]),
      colorbar: { thickness: 14, len: 0.8, outlinewidth: 0, tickformat: ".6~g" },
    };
    return [behind, dots(known, marker, isDeep)];
  }

  function draw() {
    const column = chosenColumn();
    const isDeep = byId("depth").value >= 0;
    const axis = (id) => ({
      title: { text: byId(id).value < 0 ? "" : byId(id).selectedOptions[0].text },
      zeroline: false,
      gridcolor: "#eef0f3",
      tickformat: ".6~g",
    });
    const layout = {
      margin: { l: 64, r: 16, t: 28, b: 48 },
      font: { family: "system-ui, sans-serif" },
      showlegend: false,
      hovermode: "closest",
      xaxis: axis("across"),
      yaxis: { ...axis("up"), scaleanchor: "x" },
      scene: {
        xaxis: axis("across"),
        yaxis: axis("up"),
        zaxis: axis("depth"),
        aspectmode: "data",
        camera: { eye: { x: 1.2, y: -2.1, z: 1.1 } },
      },
      // A new colour keeps the zoom.
      uirevision: ["across", "up", "depth"].map((id) => byId(id).value).join(),
    };
    const buttons = isDeep
      ? ["orbitRotation", "pan3d", "resetCameraDefault3d"]
      : ["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "autoScale2d"];
    const settings = { responsive: true, displaylogo: false, modeBarButtons: [buttons, ["toImage"]] };
    byId("key").replaceChildren();
    for (const { name, color, symbol } of column?.classes ?? []) {
      const entry = add(byId("key"), "span");
      add(entry, "span", `${GLYPHS[symbol]} `).style.color = color;
      add(entry, "span", name);
    }
    return Plotly.react(map, traces(column, isDeep), layout, settings);
  }

  // Zooming in makes room for them again.
  function hideCoveredLabels() {
    const shown = [];
    for (const label of map.querySelectorAll(".textpoint")) {
      const a = label.getBoundingClientRect();
      const meets = (b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
      const isCovered = shown.some(meets);
      label.style.visibility = isCovered ? "hidden" : "";
      if (!isCovered) shown.push(a);
    }
  }

  function showThumbnail(point) {
    const { width, height, across } = content.sheet;
    const zoom = Math.max(1, Math.round(96 / Math.max(width, height)));
    const [left, top] = [(point % across) * width, Math.floor(point / across) * height];
    thumbnail.style.width = `${width * zoom}px`;
    thumbnail.style.height = `${height * zoom}px`;
    thumbnail.style.backgroundSize = `${across * width * zoom}px`;
    thumbnail.style.backgroundPosition = `${-left * zoom}px ${-top * zoom}px`;
    tip.append(thumbnail);
  }

  function showTip({ points: [{ customdata: point }] }) {
    tip.replaceChildren();
    if (content.sheet) showThumbnail(point);
    add(tip, "strong", content.labels?.[point] ?? `row ${rows?.[point] ?? point}`);
    const column = chosenColumn();
    const value = column?.values[point];
    if (column && !Number.isNaN(value)) {
      add(tip, "div", `${column.name}: ${column.classes?.[value].name ?? rounded(value)}`);
    }
    tip.hidden = false;
  }

  function moveTip({ clientX, clientY }) {
    const [isRight, isLow] = [clientX > innerWidth / 2, clientY > innerHeight / 2];
    const { clientWidth, clientHeight } = document.documentElement;
    tip.style.left = isRight ? "" : `${clientX + 14}px`;
    tip.style.right = isRight ? `${clientWidth - clientX + 14}px` : "";
    tip.style.top = isLow ? "" : `${clientY + 14}px`;
    tip.style.bottom = isLow ? `${clientHeight - clientY + 14}px` : "";
  }

  const thumbnail = document.createElement("div");
  thumbnail.className = "thumbnail";
  if (content.sheet) thumbnail.style.backgroundImage = `url(${content.sheet.source})`;

  const dimensions = axes.map((_, number) => `Dimension ${number + 1}`);
  offer("color", columns.map((column) => column.name), 0, true);
  offer("across", dimensions, 0, false);
  offer("up", dimensions, 1, true);
  offer("depth", dimensions, -1, true);
  byId("depth").parentElement.hidden = axes.length < 3 || !hasWebGL;
  byId("across").parentElement.hidden = byId("up").parentElement.hidden = axes.length < 3;
  if (points.length < content.total) {
    const [shown, total] = [points.length, content.total].map((n) => n.toLocaleString("en"));
    byId("shown").textContent = `A sample of ${shown} of the ${total} points is shown.`;
  }
  addEventListener("mousemove", moveTip, true);
  draw().then(() => {
    hideCoveredLabels();
    map.on("plotly_afterplot", hideCoveredLabels);
    map.on("plotly_hover", showTip);
    map.on("plotly_unhover", () => (tip.hidden = true));
    map.dataset.ready = "true";
  });
})();
