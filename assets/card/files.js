// A figure as a file. Plotly draws it, so the server needs no browser of its own.

import { element } from "./dom.js";

export const plotlyReady = new Promise((onload) =>
  document.head.append(element("script", { src: new URL("plotly.min.js", import.meta.url), onload })),
);

// A slide holds a diagram as an image. In an SVG file its shapes and text should stay editable.
function inlineDiagram(text) {
  const parse = (markup) => new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  const slide = parse(text);
  for (const image of slide.querySelectorAll(".imagelayer image")) {
    const bytes = Uint8Array.from(atob(image.href.baseVal.split(",")[1]), (byte) => byte.charCodeAt(0));
    const diagram = parse(new TextDecoder().decode(bytes));
    for (const name of ["x", "y", "width", "height"]) diagram.setAttribute(name, image.getAttribute(name));
    image.replaceWith(diagram);
  }
  return new XMLSerializer().serializeToString(slide);
}

// As a data URL.
export async function imageOf(response, format = "png", scale = 2) {
  const figure = await response.json();
  return Plotly.toImage(figure, { format, width: figure.layout.width, height: figure.layout.height, scale });
}

export async function blobOf(kind, response) {
  if (kind !== "png" && kind !== "svg") return response.blob();
  const file = await (await fetch(await imageOf(response, kind))).blob();
  return kind === "svg" ? new Blob([inlineDiagram(await file.text())], { type: file.type }) : file;
}

export function save(file, download) {
  const href = URL.createObjectURL(file);
  element("a", { download, href }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function saveFigure(kind, response) {
  save(await blobOf(kind, response), response.headers.get("X-Lab-File"));
}
