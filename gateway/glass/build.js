// Makes dist from src. With --check it writes nothing, and fails if dist is not what it would make.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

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
  footer: { js: `/*\n${licences.join("\n").replaceAll("*/", "* /")}*/` },
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  write: false,
});

for (const { path, contents } of outputFiles) {
  if (!process.argv.includes("--check")) {
    writeFileSync(path, contents);
  } else if (!readFileSync(path).equals(contents)) {
    console.error(`${path} is out of date: run npm run build in gateway/glass, and commit`);
    process.exitCode = 1;
  }
}
