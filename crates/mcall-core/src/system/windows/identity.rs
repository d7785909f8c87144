//! Who this process runs as, and objects that only such a process may use.

use std::ffi::c_void;
use std::os::windows::io::{AsRawHandle, BorrowedHandle};
use std::ptr::null_mut;
use std::{io, slice};

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo,
    SDDL_REVISION_1, SE_KERNEL_OBJECT,
};
use windows_sys::Win32::Security::{
    GetTokenInformation, OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, TOKEN_INFORMATION_CLASS,
    TOKEN_QUERY, TokenIntegrityLevel, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{opened, succeeded, wide};

/// Both are security identifiers, as text.
#[derive(Hash)]
pub struct Identity {
    user: String,
    /// Higher in an administrator's terminal, whose daemon must not run servers for the user's other programs.
    integrity: String,
}

/// Memory that the system allocated for an answer.
struct Answer(*mut c_void);

impl Identity {
    pub fn own() -> io::Result<Self> {
        Ok(Self { user: own_identifier(TokenUser)?, integrity: own_identifier(TokenIntegrityLevel)? })
    }

    /// Calls `create` with attributes that make this user the owner, and admit no one else.
    pub fn privately<T>(&self, create: impl FnOnce(&SECURITY_ATTRIBUTES) -> io::Result<T>) -> io::Result<T> {
        let Self { user, integrity } = self;
        let rules = wide(format!("O:{user}D:P(A;;GA;;;{user})S:(ML;;NWNR;;;{integrity})"));
        let mut descriptor = Answer(null_mut());
        // SAFETY: `rules` ends with a zero, and the answer has a place to go.
        succeeded(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                rules.as_ptr(),
                SDDL_REVISION_1,
                &raw mut descriptor.0,
                null_mut(),
            )
        })?;
        create(&SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: descriptor.0,
            bInheritHandle: 0,
        })
    }

    /// Only an administrator can make an object that another user owns.
    pub fn owns(&self, object: BorrowedHandle<'_>) -> io::Result<bool> {
        let (mut owner, mut descriptor) = (null_mut(), Answer(null_mut()));
        // SAFETY: the handle is open, and both answers have a place to go.
        let status = unsafe {
            GetSecurityInfo(
                object.as_raw_handle(),
                SE_KERNEL_OBJECT,
                OWNER_SECURITY_INFORMATION,
                &raw mut owner,
                null_mut(),
                null_mut(),
                null_mut(),
                &raw mut descriptor.0,
            )
        };
        if status != 0 {
            return Err(io::Error::from_raw_os_error(status.cast_signed()));
        }
        // SAFETY: `owner` points into `descriptor`.
        Ok(!owner.is_null() && unsafe { as_text(owner) }? == self.user)
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        // SAFETY: it is null, or the system's allocation.
        unsafe { LocalFree(self.0) };
    }
}

/// For the kinds of answer that start with a pointer to an identifier.
fn own_identifier(kind: TOKEN_INFORMATION_CLASS) -> io::Result<String> {
    let (mut token, mut answer, mut length): (_, [PSID; 32], _) = (null_mut(), [null_mut(); 32], 0);
    // SAFETY: each pointer is to a live value, the size is that of `answer`, and the identifier is inside `answer`.
    unsafe {
        succeeded(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token))?;
        let (token, size) = (opened(token)?, size_of_val(&answer) as u32);
        let buffer = (&raw mut answer).cast();
        succeeded(GetTokenInformation(token.as_raw_handle(), kind, buffer, size, &raw mut length))?;
        as_text(answer[0])
    }
}

/// # Safety
/// `identifier` points to a valid one.
unsafe fn as_text(identifier: PSID) -> io::Result<String> {
    let mut text = Answer(null_mut());
    // SAFETY: on success the answer is UTF-16 that ends with a zero.
    unsafe {
        succeeded(ConvertSidToStringSidW(identifier, (&raw mut text.0).cast()))?;
        let start = text.0.cast::<u16>();
        let length = (0..).take_while(|&at| *start.add(at) != 0).count();
        Ok(String::from_utf16_lossy(slice::from_raw_parts(start, length)))
    }
}
