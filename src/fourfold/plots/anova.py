KINDS: dict[type, object] = {}
