package main

import "strings"

func scriptedDialectAt(path string) scriptedDialect {
	if strings.HasSuffix(path, "/v1/chat/completions") {
		return scriptedDialect{"messages", parseChatRequest, writeChatAnswer}
	}
	return scriptedDialect{}
}
