import { kept } from "./store";

/** "light" or "dark"; empty follows the system. */
const theme = kept("localStorage", "cellward.theme");

const apply = () => document.documentElement.setAttribute("data-theme", theme.value);
apply();
theme.watch(apply);

export function flipTheme() {
  const [system, other] = matchMedia("(prefers-color-scheme: dark)").matches ? ["dark", "light"] : ["light", "dark"];
  theme.set((theme.value || system) === system ? other : "");
}
