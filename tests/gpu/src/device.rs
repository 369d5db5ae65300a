//! Opens lavapipe.

use crate::Error;
use ash::vk;

/// lavapipe has one queue family, and one memory type, which the host can map.
pub(crate) const QUEUE_FAMILY: u32 = 0;
pub(crate) const MEMORY_TYPE: u32 = 0;

pub struct Gpu {
    pub(crate) device: ash::Device,
    // Dropped after the device.
    _instance: Instance,
}

struct Instance {
    handle: ash::Instance,
    _loader: ash::Entry,
}

impl Gpu {
    /// Opens the software device, with every feature it has but robust access.
    pub fn open() -> Result<Self, Error> {
        // SAFETY: the system's loader is trusted, and each handle is used only while its parent lives.
        unsafe {
            let loader = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let handle =
                loader.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let instance = Instance { handle, _loader: loader };
            let vulkan = &instance.handle;

            let is_software =
                |&device: &_| vulkan.get_physical_device_properties(device).device_type == vk::PhysicalDeviceType::CPU;
            let physical =
                vulkan.enumerate_physical_devices()?.into_iter().find(is_software).ok_or(Error::NoLavapipe)?;

            let mut features_1_1 = vk::PhysicalDeviceVulkan11Features::default();
            let mut features_1_2 = vk::PhysicalDeviceVulkan12Features::default();
            let mut features_1_3 = vk::PhysicalDeviceVulkan13Features::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut features_1_1)
                .push_next(&mut features_1_2)
                .push_next(&mut features_1_3);
            vulkan.get_physical_device_features2(physical, &mut features);
            features.features.robust_buffer_access = vk::FALSE;

            let queues =
                [vk::DeviceQueueCreateInfo::default().queue_family_index(QUEUE_FAMILY).queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
            Ok(Self { device: vulkan.create_device(physical, &info, None)?, _instance: instance })
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: jobs borrow the device, so none is left.
        unsafe { self.device.destroy_device(None) }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: its device, if it got one, is gone.
        unsafe { self.handle.destroy_instance(None) }
    }
}
