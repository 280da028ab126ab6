; Installs for one user, so it needs no administrator. The user's data is elsewhere, and stays.
; The build defines APP, ICON, INSTALLER, VERSION and NUMBERS.

Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma

!include LogicLib.nsh
!include MUI2.nsh
!include WinMessages.nsh

!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\Kumite"
!define REPLAY "Software\Classes\Kumite.Replay"

Name "Kumite"
OutFile "${INSTALLER}"
InstallDir "$LOCALAPPDATA\Programs\Kumite"
InstallDirRegKey HKCU "${LISTING}" "InstallLocation"
BrandingText "Kumite ${VERSION}"
VIProductVersion "${NUMBERS}"
VIAddVersionKey "ProductName" "Kumite"
VIAddVersionKey "FileDescription" "Kumite setup"
VIAddVersionKey "FileVersion" "${VERSION}"
VIAddVersionKey "LegalCopyright" "See LICENCES.txt"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\kumite-app.exe"
!define MUI_FINISHPAGE_LINK "Licences"
!define MUI_FINISHPAGE_LINK_LOCATION "$INSTDIR\LICENCES.txt"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Kumite will be removed. Your matches, agents and settings stay."
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE "English"

; Windows lets nobody write to a program that is running.
!macro WaitUntilClosed PROGRAM
  ${DoWhile} ${FileExists} "$INSTDIR\${PROGRAM}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL "Kumite is running. Close it first." /SD IDCANCEL IDCANCEL`
      Abort
    ${EndIf}
  ${Loop}
!macroend

!macro WaitUntilAllClosed
  !insertmacro WaitUntilClosed kumite-app.exe
  !insertmacro WaitUntilClosed kumite.exe
  !insertmacro WaitUntilClosed kumite-python.exe
!macroend

!macro EditPath VERB
  nsExec::Exec '"$INSTDIR\kumite-python.exe" -I "$INSTDIR\user_path.py" ${VERB} "$INSTDIR"'
  Pop $0
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

!macro RefreshFileTypes
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Section
  !insertmacro WaitUntilAllClosed
  ${If} ${FileExists} "$INSTDIR\kumite-app.exe"
    RMDir /r "$INSTDIR\_internal" ; an older version's modules must not mix with these
  ${EndIf}
  SetOutPath "$INSTDIR"
  File /r "${APP}\*"
  File user_path.py
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Kumite.lnk" "$INSTDIR\kumite-app.exe"

  WriteRegStr HKCU "Software\Classes\.kumite" "" "Kumite.Replay"
  WriteRegStr HKCU "${REPLAY}" "" "Kumite replay"
  WriteRegStr HKCU "${REPLAY}\DefaultIcon" "" "$INSTDIR\kumite-app.exe,0"
  WriteRegStr HKCU "${REPLAY}\shell\open\command" "" '"$INSTDIR\kumite-app.exe" "%1"'
  !insertmacro RefreshFileTypes

  WriteRegStr HKCU "${LISTING}" "DisplayName" "Kumite"
  WriteRegStr HKCU "${LISTING}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${LISTING}" "DisplayIcon" "$INSTDIR\kumite-app.exe"
  WriteRegStr HKCU "${LISTING}" "InstallLocation" "$INSTDIR"
  WriteRegStr HKCU "${LISTING}" "UninstallString" '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${LISTING}" "QuietUninstallString" '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${LISTING}" "NoModify" 1
  WriteRegDWORD HKCU "${LISTING}" "NoRepair" 1
  !insertmacro EditPath add
SectionEnd

Section Uninstall
  !insertmacro WaitUntilAllClosed
  !insertmacro EditPath remove
  RMDir /r "$INSTDIR\_internal"
  Delete "$INSTDIR\kumite-app.exe"
  Delete "$INSTDIR\kumite.exe"
  Delete "$INSTDIR\kumite-python.exe"
  Delete "$INSTDIR\LICENCES.txt"
  Delete "$INSTDIR\user_path.py"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Kumite.lnk"
  DeleteRegKey HKCU "Software\Classes\.kumite"
  DeleteRegKey HKCU "${REPLAY}"
  DeleteRegKey HKCU "${LISTING}"
  !insertmacro RefreshFileTypes
SectionEnd
