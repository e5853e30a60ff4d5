/** Has the browser save a file. A plain link cannot carry a seat, so the page fetches the file first. */
export function download(name: string, file: Blob) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
