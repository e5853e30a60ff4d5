import { useLayoutEffect, useRef } from "preact/hooks";
import { newKey, post, query } from "../door/call";
import type { Ask, Body } from "../door/types";
import { useAction, useList } from "../door/use";
import { Failure, Waiting } from "../parts/parts";
import { hasEnded } from "../parts/words";
import { go } from "../route";
import { Composer } from "./composer";
import { Exchange } from "./exchange";
import { Sessions, useSessions } from "./sessions";
import { Further, Suggestions } from "./suggestions";

/** Keeps the end of a thread in view as it grows, unless the person has scrolled away from it. */
function useEndInView(session: string) {
  const thread = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    const scroller = thread.current;
    if (!scroller?.firstElementChild || !session) return;
    follows.current = true;
    let top = scroller.scrollTop;
    const scrolled = () => {
      if (scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40) follows.current = true;
      else if (scroller.scrollTop < top) follows.current = false;
      top = scroller.scrollTop;
    };
    const growth = new ResizeObserver(() => follows.current && scroller.scrollTo(0, scroller.scrollHeight));
    growth.observe(scroller.firstElementChild);
    scroller.addEventListener("scroll", scrolled);
    return () => {
      growth.disconnect();
      scroller.removeEventListener("scroll", scrolled);
    };
  }, [session]);
  return { thread, follows };
}

/** The session with an id, the latest for none, or a new one for "new". */
export function Chat({ id }: { id: string }) {
  const sessions = useSessions();
  const latest = useRef<string>(undefined); // It does not change under someone who is reading it.
  latest.current = id ? undefined : (latest.current ?? (sessions.data && (sessions.data[0]?.session ?? "")));
  const session = id === "new" ? "" : id || latest.current || "";
  const undecided = !id && latest.current === undefined;
  const asks = useList<Ask>(session ? query("asks", { session }) : undefined, "asks", "ask hold note", 30);
  const bodies = useList<Body>("bodies", "bodies", "body", 1000);
  const { run, busy, error } = useAction();
  const { thread, follows } = useEndInView(session);

  // Words that are sent again after a failure keep their key, so they are never asked twice.
  const attempt = useRef({ body: "", key: "" });
  const send = (text: string, kind = "", sent = () => {}) =>
    run(async () => {
      const request = { text, kind, session };
      const body = JSON.stringify(request);
      if (attempt.current.body !== body) attempt.current = { body, key: newKey() };
      const ask = await post<Ask>("asks", request, attempt.current.key);
      attempt.current.body = "";
      follows.current = true;
      sent();
      asks.first();
      if (!session) go("chat", ask.session);
    });

  const newestFirst = asks.data ?? [];
  const streaming = newestFirst.find((ask) => ask.status === "working");
  // An objective and its step wait on the same hold, which is shown once.
  const holders = new Map(
    newestFirst
      .filter((ask) => ask.status === "held")
      .reverse()
      .map((ask) => [ask.hold_id, ask]),
  );
  const guided =
    sessions.data?.length === 1 &&
    sessions.data[0]?.session === session &&
    newestFirst.length < 8 &&
    hasEnded(newestFirst[0]?.status ?? "");
  return (
    <div class="chat">
      <h1 class="unseen">Chat</h1>
      <Sessions list={sessions} current={session} />
      <div class="thread" ref={thread}>
        <div class="column">
          {asks.next && (
            <button type="button" class="small turn" onClick={asks.next}>
              Earlier asks
            </button>
          )}
          {(undecided || (session && !asks.data)) && <Waiting error={asks.error ?? sessions.error} />}
          {((!session && !undecided) || asks.data?.length === 0) && <Suggestions say={send} />}
          {newestFirst.toReversed().map((ask) => (
            <Exchange key={ask.id} ask={ask} streams={ask === streaming} showsHold={holders.get(ask.hold_id) === ask} />
          ))}
          {guided && <Further say={send} said={newestFirst.map((ask) => ask.text)} />}
          {asks.back && (
            <button type="button" class="small turn" onClick={asks.back}>
              Later asks
            </button>
          )}
        </div>
      </div>
      <div class="column foot">
        <Failure error={error} />
        <Composer bodies={bodies.data ?? []} busy={busy} send={send} />
      </div>
    </div>
  );
}
