/** Takes an address as a socket reports it, where IPv4 may be mapped into IPv6. */
export function isLoopback(address: string | undefined): boolean {
  return address !== undefined && /^(::1$|(::ffff:)?127\.)/.test(address);
}
