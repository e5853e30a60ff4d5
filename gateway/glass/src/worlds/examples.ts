import auction from "../../../../docs/examples/worlds/auction.json";
import epidemic from "../../../../docs/examples/worlds/epidemic.json";
import haggle from "../../../../docs/examples/worlds/haggle.json";
import market from "../../../../docs/examples/worlds/market.json";
import mole from "../../../../docs/examples/worlds/mole.json";
import predatorPrey from "../../../../docs/examples/worlds/predator-prey.json";
import race from "../../../../docs/examples/worlds/race.json";
import ticTacToe from "../../../../docs/examples/worlds/tic-tac-toe.json";

/** A template's text, and the little of it that the form for starting it needs. */
export type Template = { text: string; name: string; description: string; agents: string[] };

type Outline = {
  name?: unknown;
  description?: unknown;
  entity_types?: { name: string; role: string }[];
  entities?: { id: string; entity_type: string }[];
};

/** Reads what it can. The cell is the judge of a template, and says what is wrong with one. */
export function outline(text: string, fallback: string): Template {
  try {
    const { name, description, entity_types = [], entities = [] }: Outline = JSON.parse(text);
    const agents = entities.filter((entity) => entity_types.some((type) => type.name === entity.entity_type && type.role === "agent"));
    return { text, name: String(name ?? fallback), description: String(description ?? ""), agents: agents.map(({ id }) => String(id)) };
  } catch {
    return { text, name: fallback, description: "", agents: [] };
  }
}

export const examples = [predatorPrey, ticTacToe, epidemic, market, race, auction, haggle, mole].map((template) =>
  outline(JSON.stringify(template), ""),
);
