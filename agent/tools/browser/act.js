// Runs on an element, in a world that the page's scripts cannot reach, and in one go:
// nothing can change between the checks and the act. It returns why it did nothing, or "".
function (verb, address, site, text, enter) {
	const moved = () => !this.isConnected || this.ownerDocument !== document || location.href !== address;
	if (moved()) return "the page has changed; read it again";
	if (this.matches(":disabled")) return "it is disabled";
	if (site && self.origin !== site) return "its frame is sandboxed, and so belongs to no site";
	const bubbling = {bubbles: true, cancelable: true, composed: true};
	this.scrollIntoView({block: "center", behavior: "instant"});

	if (verb === "click") {
		const box = this.getBoundingClientRect();
		const at = {...bubbling, view: window, detail: 1, clientX: box.x + box.width / 2, clientY: box.y + box.height / 2, pointerType: "mouse", isPrimary: true};
		this.dispatchEvent(new PointerEvent("pointerdown", {...at, buttons: 1}));
		if (this.dispatchEvent(new MouseEvent("mousedown", {...at, buttons: 1}))) this.focus();
		this.dispatchEvent(new PointerEvent("pointerup", at));
		this.dispatchEvent(new MouseEvent("mouseup", at));
		this.dispatchEvent(new PointerEvent("click", at));
		return "";
	}

	this.focus(); // which runs the page's handlers
	if (moved()) return "the page has changed; read it again";
	if (this.readOnly) return "it is read-only";
	if (this instanceof HTMLSelectElement) {
		const options = [...this.options].filter(o => !o.disabled);
		const option = options.find(o => o.text.toLowerCase() === text.trim().toLowerCase()) ?? options.find(o => o.value === text);
		if (!option) return "it has no such option";
		option.selected = true;
	} else if (this instanceof HTMLInputElement || this instanceof HTMLTextAreaElement) {
		const before = this.value;
		this.value = text;
		if (text && !this.value) {
			this.value = before;
			return `a field of type ${this.type} does not take that value`;
		}
	} else {
		this.textContent = text;
	}
	this.dispatchEvent(new InputEvent("input", {...bubbling, inputType: "insertReplacementText"}));
	this.dispatchEvent(new Event("change", bubbling));

	if (enter) {
		const key = type => this.dispatchEvent(new KeyboardEvent(type, {...bubbling, key: "Enter", code: "Enter", keyCode: 13, which: 13}));
		if (key("keydown") && key("keypress") && this.form) {
			const button = [...this.getRootNode().querySelectorAll("button, input")].find(b => b.form === this.form && b.type === "submit");
			if (button) button.click();
			else HTMLFormElement.prototype.requestSubmit.call(this.form);
		}
		key("keyup");
	}
	return "";
}
