/* The settings of RocketMQ's two protocols, and of topics. */
import { SetupError } from '../core/errors.ts';
import { quote } from '../core/time/typed.ts';
import type { Advertised } from './config.ts';
import { oneValue, orNone, parseHost, parsePort, parseSwitch, type RawValue } from './values.ts';

export const ROCKETMQ_SETTINGS = {
  rocketmqPort: {
    key: 'rocketmqPort',
    placeholder: 'port',
    help: 'port for RocketMQ clients, as name server and broker, such as 9876',
    fallback: 'none',
    parse: orNone(parsePort),
  },
  rocketmqTlsPort: {
    key: 'rocketmqTlsPort',
    placeholder: 'port',
    help: 'the same with TLS',
    fallback: 'none',
    parse: orNone(parsePort),
  },
  rocketmqAdvertise: {
    key: 'rocketmqAdvertise',
    placeholder: 'address',
    help: 'host or host:port that RocketMQ clients are told to dial, behind NAT',
    fallback: 'auto',
    parse: parseAdvertised,
  },
  aliyunPort: {
    key: 'aliyunPort',
    placeholder: 'port',
    help: "port for the HTTP protocol of Alibaba Cloud's RocketMQ",
    fallback: 'none',
    parse: orNone(parsePort),
  },
  aliyunTlsPort: {
    key: 'aliyunTlsPort',
    placeholder: 'port',
    help: 'the same with TLS',
    fallback: 'none',
    parse: orNone(parsePort),
  },
  autoCreateTopics: {
    key: 'autoCreateTopics',
    placeholder: 'yes|no',
    help: 'create topics and consumer groups on first use',
    fallback: 'yes',
    parse: parseSwitch,
  },
};

function parseAdvertised(raw: RawValue): Advertised | undefined {
  const text = oneValue(raw).trim();
  if (text === 'auto') return undefined;
  const [, name, digits] = /^(\[[^\]]*\]|[^:]*)(?::(\d+))?$/.exec(text) ?? [];
  const host = name ? parseHost(name) : undefined;
  const port = digits === undefined ? undefined : parsePort(digits);
  if (host !== undefined && host !== '0.0.0.0' && host !== '::' && port !== 0) return { host, port };
  throw new SetupError(
    `${quote(text)} is not an address that a client can dial; write it as in mq.example.com, 10.0.0.5:9876 or [fd00::5]:9876`,
  );
}
