import { useState } from "preact/hooks";

/** Text to paste somewhere else. Only a secure origin has a clipboard, so it can also be selected with one click. */
export function Copyable({ text, label }: { text: string; label: string }) {
  const [copied, setCopied] = useState("");
  return (
    <figure class="copyable" aria-label={label}>
      <pre>{text}</pre>
      {isSecureContext && (
        <button
          type="button"
          class="small"
          aria-label={`Copy ${label}`}
          onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(text))}
        >
          {copied === text ? "Copied" : "Copy"}
        </button>
      )}
    </figure>
  );
}
