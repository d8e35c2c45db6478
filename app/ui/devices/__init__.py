"""The Devices screen: the desktop that this device uses, and the devices that use this one."""
