import { onTestFinished } from 'vitest';
import { FaultProxy } from '../../faults/network/proxy.ts';

/** A link on loopback to a server, which a test can break. Given `tls`, a key and certificate, it ends TLS for it. */
export async function startLink({ host, port }, { tls } = {}) {
  const proxy = await FaultProxy.start({ host, port, tls });
  onTestFinished(() => proxy.close());
  return proxy;
}
