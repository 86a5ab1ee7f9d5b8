import { hash, randomBytes } from 'node:crypto';
import { Refusal, Unavailable } from '../errors.ts';
import { isLoopback } from '../loopback.ts';
import { GUEST } from './accounts.ts';
import { endBrowserLogin, startBrowserLogin, userOfBrowserLogin } from './browser-logins.ts';
import { Login, type Proof } from './login.ts';
import { verifyPassword } from './passwords.ts';
import { networkOf } from './peer.ts';
import type { Realm } from './realm.ts';
import { BadSignature, isSignedWith, type Signature } from './signatures.ts';
import { Throttle } from './throttle.ts';
import { digestOfToken, hasExpired, idOfToken } from './tokens.ts';

const FAILURES_PER_MINUTE = { user: 10, address: 100 };
const REMEMBERED_MAX = 10_000;

export interface Password {
  readonly user: string;
  readonly password: string;
}

export type Credentials =
  | Password
  | Signature
  | { readonly browserSecret: string }
  | { readonly token: string }
  /** From a certificate that has been verified. */
  | { readonly certificateName: string };

export interface Origin {
  /** As the socket has it. */
  readonly address: string | undefined;
  /** The client asked for a name that anyone's DNS could have pointed here, as a web page can have a browser do. */
  readonly byForeignName?: boolean;
}

const wrongPassword = (): Refusal => new Refusal('access-refused', 'wrong user name or password');

export class Authenticator {
  readonly #realm: Realm;
  readonly #salt = randomBytes(32).toString('base64');
  /** Guesses that were right, so that HTTP Basic does not pay for the slow hash at each request. */
  readonly #right = new Set<string>();
  /** Guesses being checked, so that clients that all connect at once share one hash. */
  readonly #checking = new Map<string, Promise<Login>>();
  readonly #byAddress: Throttle;
  /** For a user at one address. Failures elsewhere lock nobody out. */
  readonly #byUser: Throttle;
  /** Treated alike, so that the answers tell nothing. Kept apart, so that made-up names push no user out of the table. */
  readonly #byStranger: Throttle;
  /** A client that repeats an old password learns nothing, and should not lock out its neighbours who have the new one. */
  readonly #byGuess: Throttle;
  #catchingUp: Promise<void> | undefined;

  constructor(realm: Realm) {
    this.#realm = realm;
    this.#byAddress = new Throttle(realm.clock, FAILURES_PER_MINUTE.address);
    this.#byUser = new Throttle(realm.clock, FAILURES_PER_MINUTE.user);
    this.#byStranger = new Throttle(realm.clock, FAILURES_PER_MINUTE.user);
    this.#byGuess = new Throttle(realm.clock, FAILURES_PER_MINUTE.user);
  }

  async logIn(credentials: Credentials, { address, byForeignName }: Origin): Promise<Login> {
    const network = networkOf(address);
    const requireLoopback = (user: string): void => {
      if (user !== GUEST || (isLoopback(address) && !byForeignName)) return;
      const remedy = isLoopback(address) ? 'ask for localhost or 127.0.0.1, or make another user' : 'make another user';
      throw new Refusal('access-refused', `user '${GUEST}' can connect from loopback only: ${remedy}`);
    };
    if ('user' in credentials) {
      requireLoopback(credentials.user);
      return this.#byPassword(credentials.user, credentials.password, network);
    }
    const login = await this.#byProof(credentials, network);
    requireLoopback(login.user);
    return login;
  }

  async logInBrowser(password: Password, origin: Origin): Promise<string> {
    const { user } = await this.logIn(password, origin);
    return startBrowserLogin(this.#realm, user);
  }

  /** The secret is checked first, so that made-up ones are throttled. One that is no good has nothing to end. */
  async logOutBrowser(browserSecret: string, { address }: Origin): Promise<void> {
    try {
      await this.#byProof({ browserSecret }, networkOf(address));
    } catch (error) {
      if (error instanceof Refusal) return;
      throw error;
    }
    await endBrowserLogin(this.#realm, browserSecret);
  }

  #byProof(proof: Exclude<Credentials, Password>, network: string): Promise<Login> {
    const refused = (complaint: string) => (): Refusal => new Refusal('access-refused', complaint);
    if ('accessKeyId' in proof) {
      const refusal = (): Refusal => new BadSignature(this.#realm.accounts.accessKey(proof.accessKeyId) !== undefined);
      return this.#lookUp(() => this.#bySignature(proof), network, refusal);
    }
    if ('token' in proof)
      return this.#lookUp(() => this.#byToken(proof.token), network, refused('the token is wrong, revoked or expired'));
    if ('browserSecret' in proof)
      return this.#lookUp(
        () => this.#byBrowser(proof.browserSecret),
        network,
        refused('the login has ended: log in again'),
      );
    const complaint = `there is no user '${proof.certificateName}', which is the name in the certificate`;
    return this.#lookUp(() => this.#loginOf(proof.certificateName), network, refused(complaint));
  }

  #byPassword(user: string, password: string, network: string): Login | Promise<Login> {
    const who = hash('sha1', `${network} ${user}`, 'base64');
    // Before the right password is recognised, or guessing could go on.
    const byName = this.#throttleOf(user);
    const locked = byName.refusal(who);
    if (locked) throw locked;
    const guess = this.#guessOf(user, password);
    if (this.#right.has(guess)) return this.#loginOf(user) as Login;
    const checking = this.#checking.get(guess);
    if (checking) return checking;

    const tooMany = this.#byAddress.refusal(network);
    if (tooMany) {
      byName.charge(who);
      // That may have locked the name, which lasts longer.
      throw byName.refusal(who) ?? tooMany;
    }
    if (this.#byGuess.hasFailed(who + guess)) {
      const repeated = this.#byGuess.refusal(who + guess);
      if (!repeated) this.#byGuess.charge(who + guess);
      throw repeated ?? wrongPassword();
    }
    const check = this.#check(user, password, { who, network }).finally(() => this.#checking.delete(guess));
    this.#checking.set(guess, check);
    return check;
  }

  /** It counts as a failure until it has succeeded, so that many guesses at once gain nothing. */
  async #check(user: string, password: string, { who, network }: { who: string; network: string }): Promise<Login> {
    const byName = this.#throttleOf(user);
    byName.charge(who);
    this.#byAddress.charge(network);
    for (let tried = ''; tried !== this.#guessOf(user, password); ) {
      tried = this.#guessOf(user, password);
      const isRight = await verifyPassword(this.#realm.accounts.user(user)?.passwordHash, password);
      if (!isRight) await this.#catchUp();
      else if (tried === this.#guessOf(user, password)) {
        byName.refund(who);
        this.#byAddress.refund(network);
        if (this.#right.size === REMEMBERED_MAX) this.#right.delete(this.#right.values().next().value as string);
        this.#right.add(tried);
        return this.#loginOf(user) as Login;
      }
    }
    this.#byGuess.charge(who + this.#guessOf(user, password));
    if (byName.refusal(who) ?? this.#byAddress.refusal(network)) {
      // A name that is no user's may be a password in the wrong field.
      const fields = { address: network, user: this.#realm.accounts.user(user) && user };
      this.#realm.log.warn(fields, 'too many failed logins: further tries are refused for a while');
    }
    throw wrongPassword();
  }

  #throttleOf(user: string): Throttle {
    return this.#realm.accounts.user(user) ? this.#byUser : this.#byStranger;
  }

  /** Stands for this password, tried against what is stored now. */
  #guessOf(user: string, password: string): string {
    const stored = this.#realm.accounts.user(user)?.passwordHash;
    return hash('sha256', JSON.stringify([this.#salt, user, stored?.hash, password]), 'base64');
  }

  /** Tokens, access keys, cookies and certificates cannot be guessed, so a good one is never held up by others' failures. */
  async #lookUp(find: () => Login | undefined, network: string, refusal: () => Refusal): Promise<Login> {
    const known = find();
    if (known) return known;
    const tooMany = this.#byAddress.refusal(network);
    if (tooMany) throw tooMany;
    this.#byAddress.charge(network);
    await this.#catchUp();
    const late = find();
    if (late) return late;
    throw refusal();
  }

  #byToken(token: string): Login | undefined {
    const id = idOfToken(token);
    const record = this.#realm.accounts.tokens.get(id);
    if (record?.digest !== digestOfToken(token) || hasExpired(record, this.#realm.clock.now())) return undefined;
    return this.#loginOf(record.user, { tokenId: id });
  }

  #bySignature(request: Signature): Login | undefined {
    const id = request.accessKeyId;
    const key = this.#realm.accounts.accessKey(id);
    return key && isSignedWith(key.secret, request)
      ? this.#loginOf(key.user, { accessKey: { ...key, id } })
      : undefined;
  }

  #byBrowser(secret: string): Login | undefined {
    const user = userOfBrowserLogin(this.#realm, secret);
    return user === undefined ? undefined : this.#loginOf(user);
  }

  #loginOf(name: string, shown?: Omit<Proof, 'userId'>): Login | undefined {
    const user = this.#realm.accounts.user(name);
    return user && new Login(this.#realm, name, { userId: user.id, ...shown });
  }

  /** Another node may have made the user a moment ago. */
  #catchUp(): Promise<void> {
    const step = async (): Promise<void> => {
      const { engine } = this.#realm.services();
      if (!engine.gate.storeIsAway) await engine.sync();
    };
    this.#catchingUp ??= step()
      .catch((error) => {
        if (!(error instanceof Unavailable)) throw error;
      })
      .finally(() => {
        this.#catchingUp = undefined;
      });
    return this.#catchingUp;
  }
}
