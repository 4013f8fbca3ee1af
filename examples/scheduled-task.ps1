# Starts mssql-scout at boot, under a group managed service account. For an ordinary account, replace -Principal with
# -User and -Password. The account needs the right to log on as a batch job.
# The token is then in that account's %LOCALAPPDATA%\mssql-scout\http-token.
# The program does not talk to the Service Control Manager: for a service, wrap the same command in WinSW or NSSM.
$action = New-ScheduledTaskAction -Execute 'C:\Program Files\mssql-scout\mssql-scout.exe' `
    -Argument '--config "C:\Program Files\mssql-scout\config.yaml" serve --http'
$account = New-ScheduledTaskPrincipal -UserId 'CORP\scout$' -LogonType Password
$settings = New-ScheduledTaskSettingsSet -ExecutionTimeLimit 0 -RestartCount 99 -RestartInterval (New-TimeSpan -Minutes 1)
Register-ScheduledTask mssql-scout -Action $action -Principal $account -Settings $settings `
    -Trigger (New-ScheduledTaskTrigger -AtStartup)
Start-ScheduledTask mssql-scout
