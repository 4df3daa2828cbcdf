// Usage: node build.js FOLDER
//
// Bundles the console into FOLDER, and writes console_files.inc there for the program to include.

import { createHash } from "node:crypto";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { argv } from "node:process";

import { buildSync } from "esbuild";

const folder = argv[2];
const mediaTypes = {
  "index.html": "text/html; charset=utf-8",
  "main.js": "text/javascript; charset=utf-8",
  "style.css": "text/css; charset=utf-8",
  "icon.svg": "image/svg+xml",
  "land.json": "application/json",
};

buildSync({
  entryPoints: ["src/main.ts", "src/style.css"],
  outdir: folder,
  bundle: true,
  minify: true,
  target: "es2022",
  loader: { ".png": "empty" }, // Leaflet's pins, which the console does not use
  logLevel: "warning",
});
copyFileSync("src/index.html", join(folder, "index.html"));
copyFileSync("src/icon.svg", join(folder, "icon.svg"));
copyFileSync("node_modules/world-atlas/land-50m.json", join(folder, "land.json"));

const entries = Object.entries(mediaTypes).map(([name, type]) => {
  const text = readFileSync(join(folder, name), "utf8");
  const tag = createHash("sha256").update(text).digest("hex").slice(0, 16);
  return `ConsoleFile{"${name}", "${type}", R"("${tag}")", R"${tag}(${text})${tag}"sv},\n`;
});
writeFileSync(join(folder, "console_files.inc"), entries.join(""));
