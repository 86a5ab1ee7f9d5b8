/** What is used of a plain or a TLS socket. */
interface AnySocket {
  readonly remoteAddress?: string | undefined;
  readonly authorized?: boolean;
  getPeerCertificate?(): { readonly subject?: { readonly CN?: unknown } } | null;
}

/** The common name in the client's certificate, if it showed one that the listener's authority has signed. */
export function certificateNameOf(socket: AnySocket): string | undefined {
  const name = socket.authorized ? socket.getPeerCertificate?.()?.subject?.CN : undefined;
  return typeof name === 'string' ? name : undefined;
}

/** Whoever has one IPv6 address has the 2^64 around it. */
export function networkOf(address = ''): string {
  if (!address.includes(':') || address.includes('.')) return address.replace(/^::ffff:/, '');
  const [head = [], tail = []] = address.split('::').map((half) => half.split(':').filter(Boolean));
  const zeros = Array.from({ length: 8 - head.length - tail.length }, () => '0');
  return `${[...head, ...zeros, ...tail].slice(0, 4).join(':')}::/64`;
}
