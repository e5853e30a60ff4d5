import { useEffect, useState } from "preact/hooks";
import { heard } from "../door/feed";
import { Empty } from "../parts/parts";
import { count } from "../parts/words";
import { href } from "../route";

/** What the feed has told of. It is drawn on a clock, since a busy cell makes thousands of facts a second. */
export function Topics() {
  const [, redraw] = useState<string>();
  useEffect(() => {
    const clock = setInterval(() => redraw(heard.latest.at(-1)?.seq), 300);
    return () => clearInterval(clock);
  }, []);
  const topics = [...heard.topics].sort(([a], [b]) => a.localeCompare(b));
  const most = Math.max(...heard.topics.values());
  return (
    <>
      <h2>The feed, since you opened this page</h2>
      {topics.length ? (
        <div class="pair">
          <ul class="card topics" aria-label="Facts by topic">
            {topics.map(([topic, n]) => (
              <li key={topic}>
                <span>{topic}</span>
                <svg aria-hidden="true">
                  <rect width={`${Math.max(2, (100 * n) / most)}%`} height="100%" rx="3" />
                </svg>
                <span>{count(n)}</span>
              </li>
            ))}
          </ul>
          <ul class="card notices" aria-label="The latest facts">
            {heard.latest.toReversed().map(({ seq, kind, id }) => (
              <li key={seq}>
                <span class="quiet">{seq}</span> {kind} <span class="quiet">{id}</span>
              </li>
            ))}
          </ul>
        </div>
      ) : (
        <Empty>
          All is quiet. <a href={href("chat")}>Ask something</a>, and its facts are counted here.
        </Empty>
      )}
    </>
  );
}
