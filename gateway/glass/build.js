// Makes the doors' types, and then dist from src. With --check it writes nothing, and fails if either is not what it would make.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";
import { doorTypes } from "./types.js";

const checking = process.argv.includes("--check");

function outdated(path) {
  console.error(`${path} is out of date: run npm run build in gateway/glass, and commit`);
  process.exitCode = 1;
}

function keep(path, contents) {
  if (!checking) writeFileSync(path, contents);
  else if (!existsSync(path) || !readFileSync(path).equals(Buffer.from(contents))) outdated(path);
}

keep("src/door/types.ts", await doorTypes());

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const licences = Object.keys(dependencies).map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);

const { outputFiles } = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "glass" },
    { in: "src/style/all.css", out: "glass" },
    { in: "src/index.html", out: "index" },
    { in: "src/icon.svg", out: "icon" },
  ],
  loader: { ".html": "copy", ".svg": "copy" },
  banner: { js: "// The licences of the libraries in this file are in licences.txt." },
  outdir: "dist",
  bundle: true,
  splitting: true,
  chunkNames: "glass-[name]-[hash]", // so that a page never runs a part of another release
  minify: true,
  format: "esm",
  target: "es2022",
  write: false,
});

const made = new Map(outputFiles.map(({ path, contents }) => [path, contents]));
made.set(resolve("dist/licences.txt"), licences.join("\n"));
for (const [path, contents] of made) keep(path, contents);
for (const path of readdirSync("dist").map((name) => resolve("dist", name))) {
  if (made.has(path)) continue;
  if (checking) outdated(path);
  else rmSync(path);
}
