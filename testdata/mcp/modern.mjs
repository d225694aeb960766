// A server of the new era only, made with the official SDK. It serves stdio, or
// with the argument "http" Streamable HTTP.
import { createServer } from 'node:http';
import { McpServer, createMcpHandler } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { z } from 'zod';

const text = (value) => ({ content: [{ type: 'text', text: String(value) }] });
let total = 0;

function make() {
	const server = new McpServer({ name: 'modern', version: '1.0.0' });
	server.registerTool('add', { description: 'Add to a running total', inputSchema: z.object({ n: z.number() }) },
		({ n }) => text(total += n));
	server.registerTool('where', { inputSchema: z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) }) },
		({ region }) => text(`in ${region}`));
	server.registerResource('note', 'note://first', {}, (uri) => ({ contents: [{ uri: uri.href, text: 'a note' }] }));
	server.registerPrompt('greet', { argsSchema: z.object({ who: z.string() }) },
		({ who }) => ({ messages: [{ role: 'user', content: { type: 'text', text: `Greet ${who}` } }] }));
	return server;
}

if (process.argv[2] === 'http') {
	createServer(toNodeHandler(createMcpHandler(make, { legacy: 'reject' }))).listen(0, '127.0.0.1');
} else {
	serveStdio(make, { legacy: 'reject' });
}
