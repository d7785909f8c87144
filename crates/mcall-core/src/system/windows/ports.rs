//! Which processes listen on a TCP port.

use std::mem::offset_of;

use windows_sys::Win32::Foundation::ERROR_INSUFFICIENT_BUFFER;
use windows_sys::Win32::NetworkManagement::IpHelper::{
    GetExtendedTcpTable, MIB_TCP6ROW_OWNER_PID as Row6, MIB_TCPROW_OWNER_PID as Row4,
    TCP_TABLE_OWNER_PID_LISTENER,
};
use windows_sys::Win32::Networking::WinSock::{AF_INET, AF_INET6};

pub fn listeners(port: u16) -> Vec<u32> {
    let layouts = [
        (AF_INET, [size_of::<Row4>(), offset_of!(Row4, dwLocalPort), offset_of!(Row4, dwOwningPid)]),
        (AF_INET6, [size_of::<Row6>(), offset_of!(Row6, dwLocalPort), offset_of!(Row6, dwOwningPid)]),
    ];
    let mut owners = Vec::new();
    for (family, layout) in layouts {
        let (table, [width, port_at, owner_at]) =
            (table(family), layout.map(|bytes| bytes / size_of::<u32>()));
        let Some((&count, rows)) = table.split_first() else { continue };
        let rows = rows.chunks_exact(width).take(count as usize);
        owners.extend(rows.filter(|row| u16::from_be(row[port_at] as u16) == port).map(|row| row[owner_at]));
    }
    owners
}

/// The number of rows, then the rows.
fn table(family: u16) -> Vec<u32> {
    let mut size = 4096_u32;
    loop {
        let mut table = vec![0_u32; (size as usize).div_ceil(size_of::<u32>())];
        let (buffer, kind) = (table.as_mut_ptr().cast(), TCP_TABLE_OWNER_PID_LISTENER);
        // SAFETY: the buffer has at least `size` bytes.
        match unsafe { GetExtendedTcpTable(buffer, &raw mut size, 0, family.into(), kind, 0) } {
            0 => return table,
            ERROR_INSUFFICIENT_BUFFER => {}
            _ => return Vec::new(),
        }
    }
}
