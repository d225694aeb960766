// Loaded before a server, this makes it listen on a free port of the loopback
// address, whatever it asks for, and print that port.
import { Server } from 'node:net';

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
	return listen.call(this, 0, '127.0.0.1', () => console.log(`port ${this.address().port}`));
};
