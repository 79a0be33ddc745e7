// Lists every OpenCL platform and its devices, and marks the one that the other examples use.
import { deviceInfo, getDevices, getPlatforms, platformInfo, selectDevice, unwrap } from "bun-opencl";

const platforms = getPlatforms();
if (!platforms.ok) {
  // With no loader or no driver, the message says what to install.
  console.error(platforms.error.message);
  process.exit(1);
}

const chosen = unwrap(selectDevice());

for (const platform of platforms.value) {
  const { name, version } = unwrap(platformInfo(platform));
  console.log(`${name} (${version})`);

  const devices = getDevices(platform);
  if (!devices.ok) {
    console.log(`  ${devices.error.message}`);
    continue;
  }
  for (const device of devices.value) {
    const { name, deviceType, maxComputeUnits, globalMemSize } = unwrap(deviceInfo(device));
    const mark = device.handle === chosen.handle ? "*" : "-";
    const memory = (globalMemSize / 2 ** 30).toFixed(1);
    console.log(`  ${mark} ${name}: ${deviceType}, ${maxComputeUnits} compute units, ${memory} GiB`);
  }
}
