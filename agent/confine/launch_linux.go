package confine

// Init must be the first call of main and of TestMain.
func Init() {}
