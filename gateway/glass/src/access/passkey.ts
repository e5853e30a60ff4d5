// The browser's half of WebAuthn. The cell gives the options and reads the answer, both as JSON.
import { inquire } from "../door/call";
import type { Hold, PasskeyAnswer, PasskeyChallenge } from "../door/types";

/** No passkey works at an IP address, nor without TLS except on localhost. */
export const passkeysWorkHere = isSecureContext && !/^[\d.]+$|^\[/.test(location.hostname);

/** This page at an origin where they do work, if it is on loopback. */
export const atLocalhost = () =>
  /^(127\.|\[::1\])/.test(location.hostname) ? location.href.replace(location.hostname, "localhost") : undefined;

const failures: Record<string, string> = {
  NotAllowedError: "no passkey was used: it was cancelled, took too long, or this device has none for this cell",
  InvalidStateError: "this device has a passkey of yours already",
};

async function answer({ ticket, options }: PasskeyChallenge, ask: (options: never) => Promise<Credential | null>): Promise<PasskeyAnswer> {
  if (!window.PublicKeyCredential?.parseRequestOptionsFromJSON) throw new Error("this browser is too old for passkeys");
  const credential = await ask(JSON.parse(options) as never).catch((error: Error) => {
    throw new Error(failures[error.name] ?? error.message);
  });
  return { ticket, credential: JSON.stringify(credential) };
}

export const makePasskey = (challenge: PasskeyChallenge) =>
  answer(challenge, (options) => navigator.credentials.create({ publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(options) }));

const sign = (challenge: PasskeyChallenge) =>
  answer(challenge, (options) => navigator.credentials.get({ publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(options) }));

/** Has a passkey prove who this is. */
export const signLogin = async () => sign(await inquire("passkeys:challenge", {}));

/** Has a passkey say Yes to the bytes that were shown. */
export const signYes = async (holds: Hold[]) =>
  sign(await inquire("holds:challenge", { holds: holds.map(({ id, digest }) => ({ id, digest })) }));
