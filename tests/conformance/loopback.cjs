// Preload with `node -r`. The suite's servers name no host, so they would bind every interface. Passing a host to
// `listen`, as tests/servers/loopback.cjs does, binds a tick later, and the suite reads its port at once: so the
// host goes in at the step that binds.
const { Server } = require("node:net");
const bind = Server.prototype._listen2;
if (!bind) throw new Error("cannot keep this Node's servers on 127.0.0.1");

Server.prototype._listen2 = function (host, port, family, ...rest) {
  const isTcp = family !== -1;
  return bind.call(this, isTcp ? "127.0.0.1" : host, port, isTcp ? 4 : family, ...rest);
};
