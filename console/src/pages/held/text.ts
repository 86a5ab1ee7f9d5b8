const en = {
  title: 'Held',
  description: 'Messages of transactions that their producers have neither committed nor rolled back.',
  nothingHeld: 'Nothing is held',
  nothingHeldHint: 'A transactional message waits here, and its producer group is asked about it until it answers.',
};

const zh: typeof en = {
  title: '事务消息',
  description: '生产者尚未提交或回滚的半事务消息。',
  nothingHeld: '没有待提交的消息',
  nothingHeldHint: '事务消息会在这里等待，服务器会定期向生产者组回查，直到得到答复。',
};

export const text = { en, zh };
